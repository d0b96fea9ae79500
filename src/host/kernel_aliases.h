/* What /proc/kallsyms tells and kernel_look_up() does not. A BPF iterator picks those lines out, in
 * half the time that the kernel takes to write all. This takes privileges and Linux 6.16. */
#pragma once

/* Returns a descriptor, or -1. It gives the lines of each later name for an address, of all that is
 * outside the core kernel, and of landmarks such as _text; none if addresses are hidden. */
int kernel_aliases_open(void);
