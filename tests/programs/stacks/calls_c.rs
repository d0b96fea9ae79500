// A Rust program that runs a C program's main() with the argument "no_way_out".
extern "C" {
    fn c_main(count: i32, arguments: *const *const u8) -> i32;
}

fn main() {
    let arguments = ["a\0".as_ptr(), "no_way_out\0".as_ptr()];
    unsafe { c_main(2, arguments.as_ptr()) };
}
