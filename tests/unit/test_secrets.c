#include "base/secrets.h"
#include "unit.h"

#include <stdlib.h>
#include <string.h>

static void expect(const char *before, const char *word, const char *masked)
{
    char *once = mask_secrets(word, before);
    char *twice = mask_secrets(once, before);
    assert_string_equal(once, masked);
    assert_string_equal(twice, masked);
    free(twice);
    free(once);
}

static void the_values_of_secret_names_are_masked(void **state)
{
    expect("x", "--password=hunter 2&;", "--password=***");
    expect("x", "-Ddb.Password=a", "-Ddb.Password=***");
    expect("x", "AWS_SECRET_ACCESS_KEY=a", "AWS_SECRET_ACCESS_KEY=***");
    expect("x", "--apiKey=a", "--apiKey=***");
    expect("-e", "MYSQL_PWD=a b", "MYSQL_PWD=***");
    expect("x", "--env=GH_TOKEN=a", "--env=GH_TOKEN=***");
    expect("--api-token", "-a b", "***");
    expect("--requirepass", "a", "***");
    expect("-H", "Authorization: Bearer a", "Authorization: ***");
    expect("-u", "me:a", "me:***");
    expect("x", "-ume:a", "-ume:***");
    expect("x", "--proxy-user=me:a", "--proxy-user=me:***");
    expect(NULL, "curl --proxy-user me:a u", "curl --proxy-user me:*** u");
    expect("x", "--jwt=a", "--jwt=***");
    expect("x", "--token-value=a", "--token-value=***");
    expect("-d", "{\"password\": \"a \\\" b\", \"n\": 1}", "{\"password\": \"***\", \"n\": 1}");
    expect("x", "host=h password='a b' port=1", "host=h password='***' port=1");
    expect("x", "Server=h;Pwd=a;Db=d", "Server=h;Pwd=***;Db=d");
}

static void passwords_in_urls_are_masked(void **state)
{
    expect("x", "--db=postgres://me:a@b/c@host:5432/db", "--db=postgres://me:***@host:5432/db");
    expect("x", "me:a@tcp(host:3306)/db", "me:***@tcp(host:3306)/db");
    expect(NULL, "curl -u 'me:a' --user=me:a u", "curl -u 'me:***' --user=me:*** u");
    expect("x", "redis://:a@host", "redis://:***@host");
    expect("x", "smtp://me@home.example:a@host", "smtp://me@home.example:***@host");
    expect("x", "https://aaaaaaaaaaaaaaaaaaaaaaaa@host/x", "https://***@host/x");
    expect("x", "https://host/?access_token=a&page=2", "https://host/?access_token=***&page=2");
}

static void a_shell_command_keeps_its_other_words(void **state)
{
    expect("-ec", "TOKEN=a ./x --secret b -v", "TOKEN=*** ./x --secret *** -v");
    expect(NULL, "x --password='a b'c\\ d -v", "x --password=*** -v");
    expect(NULL, "x '--password=a b' --token \"c d\" e", "x '--password=***' --token \"***\" e");
    expect(NULL, "curl -H 'X-Api-Key: a b' u", "curl -H 'X-Api-Key: ***' u");
}

static void other_words_stay(void **state)
{
    static const char *const words[] = {"--max-tokens=100",   "--tokenizer=bpe",
                                        "--password-file=/a", "--author=me",
                                        "--passes=3",         "--keyboard=us",
                                        "Token::parse",       "secret.txt",
                                        "image:1@sha256:0",   "me@host:a",
                                        "ssh://git@host/a",   "http://host:80/a@b",
                                        "--password=",        ""};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        expect("x", words[i], words[i]);
    expect("--no-password", "db", "db");
    expect("--password", "--", "--");
    expect("token", "list", "list");
}

static void any_mix_of_pieces_is_read_within_its_bounds(void **state)
{
    static const char *const pieces[] = {"key", "--", "=",  ":", "://", "@",
                                         "'",   "\"", "\\", " ", "a"};
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        char text[64] = "";
        char *end = text;
        for (uint64_t count = random_below(&seed, 12); count; count--)
            end = stpcpy(end, pieces[random_below(&seed, COUNT_OF(pieces))]);
        char *word = xstrdup(text);
        char *masked = mask_secrets(word, round % 2 ? "x" : NULL);
        assert_true(strstr(masked, "***") || strcmp(masked, word) == 0);
        free(masked);
        free(word);
    }
}

UNIT_TESTS(cmocka_unit_test(the_values_of_secret_names_are_masked),
           cmocka_unit_test(passwords_in_urls_are_masked),
           cmocka_unit_test(a_shell_command_keeps_its_other_words),
           cmocka_unit_test(other_words_stay),
           cmocka_unit_test(any_mix_of_pieces_is_read_within_its_bounds))
