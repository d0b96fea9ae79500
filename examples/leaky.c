/* A service that leaks and churns, for docs/guides/leak.md. Usage: leaky [REQUESTS] */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KEEP_APART __attribute__((noinline))
#define PAGE_SIZE 16384
#define CATALOGUE_SIZE (4 << 20)

struct session {
    char *token;
    char history[200];
};

static volatile size_t checksum;

static KEEP_APART char *load_catalogue(void)
{
    char *text = malloc(4L * CATALOGUE_SIZE); /* needed only while loading */
    char *catalogue = malloc(CATALOGUE_SIZE);
    if (!text || !catalogue)
        exit(1);
    memset(text, 'a', 4L * CATALOGUE_SIZE - 1);
    text[4L * CATALOGUE_SIZE - 1] = 0;
    memcpy(catalogue, text, CATALOGUE_SIZE);
    checksum += strlen(text);
    free(text);
    return catalogue;
}

static KEEP_APART struct session *open_session(long request)
{
    struct session *session = calloc(1, sizeof *session);
    if (!session || !(session->token = malloc(128)))
        exit(1);
    snprintf(session->token, 128, "token of request %ld", request);
    return session;
}

static KEEP_APART void close_session(struct session *session)
{
    free(session); /* but not its token */
}

static KEEP_APART void render_page(const char *catalogue, const struct session *session)
{
    char *page = malloc(PAGE_SIZE); /* anew for each request */
    if (!page)
        exit(1);
    memcpy(page, catalogue, PAGE_SIZE - 1);
    page[PAGE_SIZE - 1] = 0;
    checksum += strlen(page) + strlen(session->token);
    free(page);
}

int main(int count, char **words)
{
    long requests = count > 1 ? atol(words[1]) : 100000;
    char *catalogue = load_catalogue();
    for (long request = 0; request < requests; request++) {
        struct session *session = open_session(request);
        render_page(catalogue, session);
        close_session(session);
    }
    free(catalogue);
    return 0;
}
