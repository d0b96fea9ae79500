#include "session/source.h"

#include "perfdata/feature.h"

bool source_init(struct sample_source *source, const struct source_options *options,
                 struct error *error)
{
    const char *machine = feature_text(source->metadata, FEATURE_ARCH);
    source->arch = *machine ? arch_named(machine) : arch_of_host();
    source->notes = options->input.notes;
    source->binaries.sources = (struct binary_sources){
        .metadata = source->metadata, .symfs = options->symfs, .downloads = &source->notes};
    source->tasks = tasks_over(&source->binaries);
    regions_load(&source->regions, source->metadata);
    source->display_names.everyday_names = options->symbols.everyday_names;
    source->symbols = symbols_open(&source->binaries, &options->symbols, error);
    return source->symbols;
}

void source_close(struct sample_source *source)
{
    if (!source)
        return;
    stack_free(&source->stack);
    regions_free(&source->regions);
    display_names_free(&source->display_names);
    symbols_close(source->symbols);
    tasks_free(&source->tasks);
    processes_free(source->processes);
    binaries_free(&source->binaries);
    vec_free(&source->origins);
    if (source->methods->close)
        source->methods->close(source);
    free(source);
}
