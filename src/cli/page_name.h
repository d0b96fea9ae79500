/* The name of a page that the user has not named. */
#pragma once

#define DEFAULT_PAGE "profile.html"

struct page_name {
    char text[32];
};

/* DEFAULT_PAGE, or else the first of profile-2.html, profile-3.html and so on, that is free or
 * holds a page of uncork's. */
struct page_name default_page_name(void);
