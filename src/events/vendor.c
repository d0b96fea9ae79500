/* libpfm4 brings its own copy of linux/perf_event.h, so this file must not include the kernel's. */
#include "events/vendor.h"

#include <ctype.h>
#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>
#include <stdio.h>

struct libpfm {
    __typeof__(pfm_initialize) *pfm_initialize;
    __typeof__(pfm_get_os_event_encoding) *pfm_get_os_event_encoding;
    __typeof__(pfm_get_pmu_info) *pfm_get_pmu_info;
    __typeof__(pfm_get_event_info) *pfm_get_event_info;
    __typeof__(pfm_get_event_attr_info) *pfm_get_event_attr_info;
    __typeof__(pfm_get_event_next) *pfm_get_event_next;
};

/* The library stays loaded, and initialises itself only once, so calling this again is cheap. */
static bool load(struct libpfm *pfm)
{
    void *library = dlopen("libpfm.so.4", RTLD_LAZY);
#define FIND(function) (pfm->function = dlsym(library, #function))
    return library && FIND(pfm_initialize) && FIND(pfm_get_os_event_encoding) &&
           FIND(pfm_get_pmu_info) && FIND(pfm_get_event_info) && FIND(pfm_get_event_attr_info) &&
           FIND(pfm_get_event_next) && pfm->pfm_initialize() == PFM_SUCCESS;
}

const char *vendor_names_lack(void)
{
    struct libpfm pfm;
    return load(&pfm) ? NULL : "the package libpfm4";
}

/* libpfm4 also lists the kernel's generic events, as if they were a PMU's. */
static bool read_hardware_pmu(const struct libpfm *pfm, pfm_pmu_t id, pfm_pmu_info_t *pmu)
{
    *pmu = (pfm_pmu_info_t){.size = sizeof *pmu};
    return pfm->pfm_get_pmu_info(id, pmu) == PFM_SUCCESS && pmu->is_present &&
           pmu->type != PFM_PMU_TYPE_OS_GENERIC;
}

static bool read_event(const struct libpfm *pfm, int index, pfm_event_info_t *event)
{
    *event = (pfm_event_info_t){.size = sizeof *event};
    return pfm->pfm_get_event_info(index, PFM_OS_PERF_EVENT, event) == PFM_SUCCESS;
}

bool vendor_encode(const char *name, struct vendor_encoding *encoding)
{
    struct libpfm pfm;
    struct perf_event_attr attr = {0};
    pfm_perf_encode_arg_t request = {.attr = &attr, .size = sizeof request};
    pfm_event_info_t event;
    pfm_pmu_info_t pmu;
    if (!load(&pfm) ||
        pfm.pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request) !=
            PFM_SUCCESS ||
        !read_event(&pfm, request.idx, &event) || !read_hardware_pmu(&pfm, event.pmu, &pmu))
        return false;
    *encoding = (struct vendor_encoding){
        .type = attr.type, .config = attr.config, .config1 = attr.config1, .config2 = attr.config2};
    return true;
}

static void visit_name(const pfm_pmu_info_t *pmu, const char *event, const char *variant,
                       const char *description, vendor_visitor *visit, void *context)
{
    char name[256];
    snprintf(name, sizeof name, "%s%s%s%s%s", pmu->is_dfl ? "" : pmu->name,
             pmu->is_dfl ? "" : "::", event, *variant ? "." : "", variant);
    for (char *letter = name; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    visit(context, name, description ? description : "");
}

static void list_variants(const struct libpfm *pfm, const pfm_pmu_info_t *pmu,
                          const pfm_event_info_t *event, vendor_visitor *visit, void *context)
{
    bool has_variants = false;
    for (int i = 0; i < event->nattrs; i++) {
        pfm_event_attr_info_t variant = {.size = sizeof variant};
        if (pfm->pfm_get_event_attr_info(event->idx, i, PFM_OS_PERF_EVENT, &variant) ==
                PFM_SUCCESS &&
            variant.type == PFM_ATTR_UMASK) {
            visit_name(pmu, event->name, variant.name, variant.desc, visit, context);
            has_variants = true;
        }
    }
    if (!has_variants)
        visit_name(pmu, event->name, "", event->desc, visit, context);
}

void vendor_list(vendor_visitor *visit, void *context)
{
    struct libpfm pfm;
    if (!load(&pfm))
        return;
    /* The installed library may know more PMUs than the header that this was built with. */
    for (int id = PFM_PMU_NONE; id < 4 * PFM_PMU_MAX; id++) {
        pfm_pmu_info_t pmu;
        pfm_event_info_t event;
        if (!read_hardware_pmu(&pfm, (pfm_pmu_t)id, &pmu))
            continue;
        for (int index = pmu.first_event; index != -1; index = pfm.pfm_get_event_next(index))
            if (read_event(&pfm, index, &event))
                list_variants(&pfm, &pmu, &event, visit, context);
    }
}
