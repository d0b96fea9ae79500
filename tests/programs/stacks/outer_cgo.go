// The modes of outer.go that call C, and that are called back from there.
package main

/*
#include <stdlib.h>
#define KEPT static __attribute__((noinline))
#define LEAF(n) KEPT void c_leaf_##n(void) { \
    for (int i = 100000 + rand() % 1000000 + n; i > 0; i--) __asm__ volatile(""); }
LEAF(0) LEAF(1) LEAF(2)
KEPT void call_leaf(int root) {
    root == 0 ? c_leaf_0() : root == 1 ? c_leaf_1() : c_leaf_2();
    __asm__ volatile("");
}
void calledBack(int root, int depth);
KEPT void call_back(int root, int depth) {
    __asm__ volatile("" : : "r"(__builtin_alloca(depth + 1)) : "memory");
    calledBack(root, depth);
    __asm__ volatile("");
}
*/
import "C"

//export calledBack
func calledBack(root C.int, depth C.int) {
	if depth > 0 {
		C.call_back(root, depth-1)
	} else {
		work = spin
		leaves[root]()
		C.call_leaf(root)
	}
}

func init() {
	modes["cgo"] = func(root int) { C.call_leaf(C.int(root)) }
	modes["callback"] = func(root int) { C.call_back(C.int(root), 1) }
}
