#include "events/evlist.h"

#include "events/attr_text.h"

static void put_group(struct output *out, const struct event_list *list, const struct event *leader)
{
    put_format(out, "%s{%s", leader->group_name ? leader->group_name : "", leader->name);
    for (const struct event *member = leader + 1; member <= &vec_last(&list->all); member++)
        if (member->leader == leader->leader)
            put_format(out, ",%s", member->name);
    put_char(out, '}');
}

bool put_evlist_line(struct output *out, const struct event_list *list, const struct event *event,
                     char flag)
{
    if (flag == 'g' && !event_leads(list, event))
        return false;
    if (flag == 'g' && event_group_size(list, event) > 1)
        put_group(out, list, event);
    else
        put_text(out, event->name);

    if (flag == 'v') {
        put_text(out, ": ");
        put_attr_line(out, &event->attr);
    } else if (flag == 'F') {
        put_format(out, ": sample_%s=%llu", event->attr.freq ? "freq" : "period",
                   (unsigned long long)event->attr.sample_period);
    }
    return true;
}
