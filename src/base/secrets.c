#include "base/secrets.h"

#include "base/output.h"
#include "base/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>

#define MASK "***"
#define NAME_LIMIT 128
#define URL_LIMIT 4096
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
#define SPACES " \t\r\n"
#define QUOTES "\"'"
/* A URL's user name of this length, without a password, is a token. */
#define SHORTEST_TOKEN 20

/* Patterns for a name that is spelt with a dash before each of its words. Each of the first
 * has a stem in may_be_secret_name(). */
static const char secret_names[] =
    "*@(@(password|passwd|passphrase|secret|credential)*|"
    "@(pass|pwd|token|auth|authorization|bearer|cookie|jwt|-pw|-pat|-sig|-signature|"
    "@(-|api|access|app|private|master|license)key)?(-value)*([-0-9]))";
static const char harmless_names[] = "@(-no-*|*-@(file|path|dir|stdin|fd)|*bypass|*-sort-key)";

struct span {
    const char *start, *end;
};

static bool matches(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

static bool is_one_of(char character, const char *set)
{
    return character && strchr(set, character);
}

/* Matching takes some 30 µs, which is too long for each option of each compiler in a build. */
static bool may_be_secret_name(const char *spelt)
{
    static const char *const stems[] = {"pass",   "secret", "credential", "pw",   "token", "auth",
                                        "bearer", "cookie", "jwt",        "-pat", "-sig",  "key"};
    for (size_t i = 0; i < COUNT_OF(stems); i++)
        if (strstr(spelt, stems[i]))
            return true;
    return false;
}

/* DB_PASSWORD, --db-password and dbPassword are all -db-password. */
static bool is_secret_name(struct span name)
{
    char spelt[2 * NAME_LIMIT + 2] = "-";
    size_t length = 1;
    name.start += MAX(name.end - name.start - NAME_LIMIT, 0);
    for (const char *at = name.start; at < name.end; at++) {
        bool starts_word = at > name.start && isupper(*at) && islower(at[-1]);
        if ((starts_word || !isalnum(*at)) && spelt[length - 1] != '-')
            spelt[length++] = '-';
        if (isalnum(*at))
            spelt[length++] = (char)tolower(*at);
    }
    return may_be_secret_name(spelt) && matches(secret_names, spelt) &&
           !matches(harmless_names, spelt);
}

static const char *end_of_quoted(const char *text, char quote)
{
    while (*text && *text != quote)
        text += 1 + (*text == '\\' && text[1]);
    return text;
}

/* As a shell would split it off, or as a query or a connection string would. */
static const char *end_of_bare_value(const char *text)
{
    while (*text && !is_one_of(*text, SPACES "&;")) {
        if (is_one_of(*text, QUOTES))
            text = end_of_quoted(text + 1, *text);
        else if (*text == '\\')
            text++;
        text += *text != 0;
    }
    return text;
}

/* In NAME=VALUE, NAME: VALUE, "NAME": "VALUE" and --NAME VALUE. Returns NULL for a lone name. */
static const char *start_of_value(struct span name)
{
    const char *at = name.end + strspn(name.end, "\\" QUOTES);
    const char *next = at + strspn(at, SPACES);
    if (*next == '=' || (*next == ':' && next[1] != ':'))
        return next + 1 + (next > at || *next == ':' ? strspn(next + 1, SPACES) : 0);
    return *name.start == '-' && next > at && !starts_with(next, "--") ? next : NULL;
}

static struct span find_value(const char *word, struct span name, bool is_script)
{
    const char *start = start_of_value(name);
    if (!start || !is_secret_name(name))
        return (struct span){0};
    /* The whole word, or the whole of a quoted one, is this name and its value. */
    if (name.start == word && !is_script)
        return (struct span){.start = start, .end = start + strlen(start)};
    if (name.start > word && is_one_of(name.start[-1], QUOTES) && is_one_of(*name.end, "=:"))
        return (struct span){.start = start, .end = end_of_quoted(start, name.start[-1])};
    if (is_one_of(*start, QUOTES) && (*name.end != '=' || !is_script))
        return (struct span){.start = start + 1, .end = end_of_quoted(start + 1, *start)};
    /* A header's value has spaces. */
    return (struct span){.start = start,
                         .end =
                             *name.end == ':' ? strchrnul(start, '\n') : end_of_bare_value(start)};
}

/* `text` follows the "://". A password often has an @ or a slash that should have been escaped. */
static struct span find_url_password(const char *text)
{
    const char *end = NULL;
    for (const char *at = text; *at && !is_one_of(*at, SPACES) && at < text + URL_LIMIT; at++)
        end = *at == '@' ? at : end;
    const char *colon = text + strcspn(text, ":/@" SPACES);
    if (end && *colon == '@' && colon - text >= SHORTEST_TOKEN)
        return (struct span){.start = text, .end = colon};
    if (end && *colon == '@')
        colon += strcspn(colon, ":/" SPACES);
    if (!end || *colon != ':' || colon > end)
        return (struct span){0};
    size_t digits = strspn(colon + 1, "0123456789");
    bool is_port = digits && is_one_of(colon[1 + digits], "/?");
    return is_port ? (struct span){0} : (struct span){.start = colon + 1, .end = end};
}

/* USER:PASSWORD, after curl's option or before the @ of an address that has no scheme. */
static struct span find_password_of_user(struct span name)
{
    static const char *const options[] = {"-u ", "--user ", "--user=", "--proxy-user ",
                                          "--proxy-user="};
    bool is_option = starts_with(name.start, "-u") && *name.end == ':'; /* joined to its value */
    const char *colon = name.end;
    for (size_t i = 0; !is_option && i < COUNT_OF(options); i++) {
        is_option = starts_with(name.start, options[i]);
        if (is_option)
            colon += 1 + strspn(colon + 1, QUOTES NAME_CHARACTERS "@");
    }
    if (*colon != ':')
        return (struct span){0};
    const char *end = colon + 1 + strcspn(colon + 1, is_option ? SPACES QUOTES : SPACES "@:");
    bool is_password = is_option || (*end == '@' && !starts_with(end, "@sha256:"));
    return is_password ? (struct span){.start = colon + 1, .end = end} : (struct span){0};
}

static void put_masked(struct output *out, const char *word, bool is_script)
{
    const char *copied = word;
    for (const char *at = word; *at;) {
        struct span name = {.start = at, .end = at + strspn(at, NAME_CHARACTERS)};
        struct span secret = {0};
        if (starts_with(name.end, "://"))
            secret = find_url_password(name.end + strlen("://"));
        else if (name.end > at)
            secret = find_value(word, name, is_script);
        if (name.end > at && !secret.start && !starts_with(name.end, "://") &&
            (at == word || at[-1] != '/'))
            secret = find_password_of_user(name);
        at = MAX(name.end, at + 1);
        if (secret.end == secret.start)
            continue;
        put_bytes(out, copied, (size_t)(secret.start - copied));
        put_text(out, MASK);
        at = copied = secret.end;
    }
    put_text(out, copied);
}

static bool is_secret_option(const char *word)
{
    struct span name = {.start = word, .end = word + strspn(word, NAME_CHARACTERS)};
    return *word == '-' && !*name.end && is_secret_name(name);
}

char *mask_secrets(const char *word, const char *before)
{
    if (before && is_secret_option(before) && !starts_with(word, "--"))
        return xstrdup(MASK);
    /* curl's USER:PASSWORD. */
    if (before && matches("@(-u|--user|--proxy-user)", before) && matches("*:*", word))
        return xasprintf("%.*s:" MASK, (int)strcspn(word, ":"), word);
    struct output out = output_to_memory();
    put_masked(&out, word, !before || matches("-?([a-z])?([a-z])?([a-z])c", before));
    return (char *)output_text(&out);
}

struct short_option {
    const char *programs; /* between spaces */
    const char *option;
    bool is_only_attached; /* the word after it is something else */
};

static const struct short_option *short_option_of(const char *word)
{
    static const struct short_option options[] = {
        {" mysql mysqldump mysqladmin mysqlimport mariadb mariadb-dump 7z 7za rar unrar ", "-p",
         true},
        {" sshpass mongo mongosh mongodump mongorestore login ", "-p"},
        {" redis-cli redis-benchmark valkey-cli ", "-a"},
        {" zip unzip sqlcmd ipmitool mosquitto_pub mosquitto_sub ", "-P"},
        {" ldapsearch ldapadd ldapmodify ldapdelete ", "-w"},
    };
    char name[32];
    snprintf(name, sizeof name, " %.29s ", base_name(word + strspn(word, QUOTES "(")));
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (strstr(options[i].programs, name))
            return &options[i];
    return NULL;
}

char *mask_short_options(const char *line)
{
    struct output out = output_to_memory();
    const struct short_option *awaited = NULL;
    char *copy = xstrdup(line);
    bool is_value = false;
    for (char *rest = copy, *word; (word = strsep(&rest, " "));) {
        bool is_option = awaited && starts_with(word, awaited->option);
        bool has_value = is_option && word[strlen(awaited->option)];
        put_format(&out, "%s%s%s",
                   is_value    ? ""
                   : has_value ? awaited->option
                               : word,
                   is_value || has_value ? MASK : "", rest ? " " : "");
        is_value = is_option && !has_value && !awaited->is_only_attached;
        awaited = is_option ? NULL : short_option_of(word) ?: awaited;
    }
    free(copy);
    return (char *)output_text(&out);
}
