#include "base/escape.h"
#include "base/text.h"
#include "symbols/everyday.h"
#include "symbols/short_names.h"
#include "symbols/shorten.h"
#include "unit.h"

/* Before the first name is shortened, so that the ellipsis is in ASCII. */
__attribute__((constructor)) static void leave_the_locale(void)
{
    setenv("LC_ALL", "C", true);
}

static void aliases_get_their_everyday_names(void **state)
{
    static const char *const cases[][2] = {
        {"__GI___libc_malloc", "malloc"},
        {"__libc_calloc", "calloc"},
        {"cfree@GLIBC_2.2.5", "free"},
        {"__libc_start_main@@GLIBC_2.34", "__libc_start_main"},
        {"___pthread_mutex_lock", "pthread_mutex_lock"},
        {"_IO_new_fclose", "fclose"},
        {"__GI__exit", "_exit"},
        {"__memmove_avx_unaligned_erms", "memmove"},
        {"__strncasecmp_l_avx2", "strncasecmp_l"},
        {"__memcpy_sve", "memcpy"},
        {"__ieee754_log_fma", "log"},
        {"SHA256@@OPENSSL_3.0.0", "SHA256"},
        {"f<std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> > >",
         "f<std::string>"},
        {"std::__1::vector<int>::at[abi:cxx11]", "std::vector<int>::at"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *text = everyday_name(cases[i][0], true).text;
        assert_string_equal(text ?: "", cases[i][1]);
        free(text);
    }
    static const char *const unchanged[] = {"malloc",
                                            "malloc@plt",
                                            "_int_malloc",
                                            "_exit",
                                            "__cxa_finalize",
                                            "__libc_start_call_main",
                                            "_IO_file_xsputn",
                                            "__",
                                            "@",
                                            "__GI_",
                                            "f /node_modules/@scope/a.js"};
    for (size_t i = 0; i < COUNT_OF(unchanged); i++)
        assert_null(everyday_name(unchanged[i], true).text);
    assert_null(everyday_name("__remove", false).text);
}

static void the_least_telling_parts_go_first(void **state)
{
    static const struct {
        const char *name;
        int width;
        const char *expected;
    } cases[] = {
        {"std::vector<int>::push_back", 27, "std::vector<int>::push_back"},
        {"std::map<long, std::less<long> >::find<int>", 30, "std::map<...>::find<int>"},
        {"ns::parse<some_long_type>(char const*, int)", 32, "ns::parse<...>(char const*, int)"},
        {"ns::parse<some_long_type>(char const*, int)", 20, "ns::parse<...>(...)"},
        {"std::operator<< <char, traits<char> >", 25, "std::operator<< <...>"},
        {"Grid<unsigned long>::operator->", 25, "Grid<...>::operator->"},
        {"Less<unsigned long>::operator<", 25, "Less<...>::operator<"},
        {"(anonymous namespace)::Table::lookup", 20, "...Table::lookup"},
        {"v8::internal::Scavenger::Process", 22, "...Scavenger::Process"},
        {"<alloc::vec::Vec<T, Global> as core::Clone>::clone", 41,
         "<...vec::Vec<...> as core::Clone>::clone"},
        {"JS:*handle /home/someone/app/server.js:12:3", 30, "JS:*handle .../server.js:12:3"},
        {"github.com/some/one/store.(*Cache).Get", 25, ".../store.(*Cache).Get"},
        {"int com.example.shop.Cart.total(int)", 26, "int ...Cart.total(int)"},
        {"parse (src/compiler/front/lexer.c)", 20, "parse (.../lexer.c)"},
        {"libstdc++.so.6.0.30", 15, "libstdc++.so..."},
        {"a_very_long_name_of_a_c_function", 15, "a_very...nction"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct output out = output_to_memory();
        put_shortened(&out, cases[i].name, cases[i].width, NULL, 0);
        assert_string_equal(output_text(&out), cases[i].expected);
        vec_free(&out.buffer);
    }
}

static void a_bare_name_is_the_last_word(void **state)
{
    struct output out = output_to_memory();
    put_bare_name(&out, "std::map<int, a::b>::find<c::d>(e::f)");
    put_bare_name(&out, " <a::Vec<T> as b::Clone>::clone");
    assert_string_equal(output_text(&out), "findclone");
    vec_free(&out.buffer);
}

static void names_keep_what_tells_them_apart(void **state)
{
    static const char *const cases[][2] = {
        {"Table<std::allocator<char>, fruit::Apple, std::less<void> >::find",
         "Table<...Apple...>::find"},
        {"Table<std::allocator<char>, tree::Pear, std::less<void> >::find",
         "Table<...Pear...>::find"},
        {"Other<std::allocator<char>, Pear, std::less<void> >::find", "Other<...>::find"},
    };
    struct short_names set = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        short_names_add(&set, cases[i][0]);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(short_name(&set, cases[i][0], 30), cases[i][1]);
    short_names_free(&set);
}

static const char *random_name(uint64_t *seed, struct arena *arena)
{
    static const char *const pieces[] = {"<",    ">",
                                         "(",    ")",
                                         "::",   ", ",
                                         " ",    "/",
                                         ".",    "[",
                                         "]",    "std::",
                                         "int",  "operator",
                                         "->",   "é",
                                         "漢",   "\x1b",
                                         "@",    "__libc_",
                                         "\x80", "long_identifier"};
    /* Sets differ little, as a template's instances do. */
    uint64_t shared = *seed >> 60;
    const char *name = "";
    for (int left = 30; left--;) {
        uint64_t usual = random_below(&shared, COUNT_OF(pieces));
        uint64_t own = random_below(seed, 15 * COUNT_OF(pieces));
        name = arena_printf(arena, "%s%s", name, pieces[own < COUNT_OF(pieces) ? own : usual]);
    }
    return name;
}

static void any_names_fit_and_stay_distinct(void **state)
{
    for (uint64_t round = 0, seed = 1; round < 40; round++) {
        struct arena arena = {0};
        struct output scratch = output_to_memory();
        struct short_names set = {0};
        for (int i = 0; i < 100; i++)
            short_names_add(&set, random_name(&seed, &arena));
        for (int width = (int)round % 7; width < 60; width += 7) {
            struct interner seen = {0};
            for (uint32_t id = 0; id < set.names.values.count; id++) {
                const char *text = short_name(&set, interned(&set.names, id), width);
                assert_in_range(name_width(text), 0, width);
                assert_true(intern_text_id(&seen, text) == id || width < 8);
                put_bare_name(&scratch, text);
                free(everyday_name(text, true).text);
            }
            interner_free(&seen);
        }
        short_names_free(&set);
        vec_free(&scratch.buffer);
        arena_free(&arena);
    }
}

UNIT_TESTS(cmocka_unit_test(a_bare_name_is_the_last_word),
           cmocka_unit_test(aliases_get_their_everyday_names),
           cmocka_unit_test(the_least_telling_parts_go_first),
           cmocka_unit_test(names_keep_what_tells_them_apart),
           cmocka_unit_test(any_names_fit_and_stay_distinct))
