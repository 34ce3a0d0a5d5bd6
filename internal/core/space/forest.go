package space

import (
	"iter"
	"slices"
)

// MaxDepth is how many parents may lie above an entity.
const MaxDepth = 8

// A Forest records what is attached to what. Different peers write its edges, so
// it takes any, cycles too, and every walk ends at MaxDepth. The zero Forest is empty.
type Forest[K comparable] struct {
	parents  map[K]K
	children map[K][]K
}

// Empty reports whether nothing is attached.
func (f *Forest[K]) Empty() bool { return len(f.parents) == 0 }

// Attach makes parent the parent of child, in place of any other.
func (f *Forest[K]) Attach(child, parent K) {
	if old, ok := f.parents[child]; ok && old == parent {
		return
	}
	f.Detach(child)
	if f.parents == nil {
		f.parents, f.children = map[K]K{}, map[K][]K{}
	}
	f.parents[child] = parent
	f.children[parent] = append(f.children[parent], child)
}

// Detach takes child from its parent. Its own children stay with it.
func (f *Forest[K]) Detach(child K) {
	parent, ok := f.parents[child]
	if !ok {
		return
	}
	delete(f.parents, child)
	f.children[parent] = slices.DeleteFunc(f.children[parent], func(k K) bool { return k == child })
	if len(f.children[parent]) == 0 {
		delete(f.children, parent)
	}
}

// Parent returns what k is attached to.
func (f *Forest[K]) Parent(k K) (K, bool) {
	parent, ok := f.parents[k]
	return parent, ok
}

// Children returns what is attached to k, in the order that it was. The slice is the forest's own.
func (f *Forest[K]) Children(k K) []K { return f.children[k] }

// Ancestors yields k's parent, then that one's, and so on, MaxDepth at most.
func (f *Forest[K]) Ancestors(k K) iter.Seq[K] {
	return func(yield func(K) bool) {
		for range MaxDepth {
			parent, ok := f.parents[k]
			if !ok || !yield(parent) {
				return
			}
			k = parent
		}
	}
}

// Root returns the top of k's family, and how many parents lie above k. It
// returns false if k is tangled: in or below a cycle, or deeper than MaxDepth.
func (f *Forest[K]) Root(k K) (root K, depth int, ok bool) {
	root = k
	for root = range f.Ancestors(k) {
		depth++
	}
	_, more := f.parents[root]
	return root, depth, !more
}

// Descendants yields all that hangs from k, each once and after its parent, with
// how far below k it is. The forest must not change meanwhile.
func (f *Forest[K]) Descendants(k K) iter.Seq2[K, int] {
	return func(yield func(K, int) bool) { f.descend(k, k, 1, yield) }
}

func (f *Forest[K]) descend(top, k K, depth int, yield func(K, int) bool) bool {
	for _, child := range f.children[k] {
		// Each has one parent, so the only way round a cycle is through the top.
		if child != top && (!yield(child, depth) || depth < MaxDepth && !f.descend(top, child, depth+1, yield)) {
			return false
		}
	}
	return true
}
