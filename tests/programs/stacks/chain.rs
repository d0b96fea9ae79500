// Debian 12's rustc is older than std::hint::black_box.
#[inline(always)]
fn black_box(value: u64) {
    unsafe { std::arch::asm!("/* {0} */", in(reg) value) }
}

#[inline(never)]
fn leaf() {
    for i in 0..300_000_000u64 {
        black_box(i);
    }
}

#[inline(always)]
fn inlined() {
    leaf();
    black_box(1);
}

#[inline(never)]
fn outer() {
    inlined();
    black_box(2);
}

fn main() {
    outer();
    black_box(3);
}
