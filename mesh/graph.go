package mesh

import (
	"math"
	"time"
)

// The cost of an edge is in milliseconds, above tieBits that make equal routes unequal.
const tieBits = 10

// graph is the backbone: the links that both ends advertise. Nodes are indexes into the roster it was built from.
type graph struct {
	// The arcs of node i are arcs[starts[i]:starts[i+1]].
	starts []int32
	arcs   []arc
	// cost and heap are scratch for the search.
	cost []int64
	heap []int64
}

type arc struct {
	to   int32
	cost int32
	// latency is the mean of what the two ends advertise.
	latency time.Duration
}

func (g *graph) from(node int) []arc { return g.arcs[g.starts[node]:g.starts[node+1]] }

// search finds the cheapest routes from root, and returns each node's first hop
// in hops, or -1. visit, if not nil, sees each arc that improves a route.
func (g *graph) search(root int, hops []int16, visit func(from int, a arc)) []int16 {
	const indexBits = 16
	n := len(g.starts) - 1
	hops, g.cost = hops[:0], g.cost[:0]
	for range n {
		hops, g.cost = append(hops, -1), append(g.cost, math.MaxInt64)
	}
	hops[root], g.cost[root] = int16(root), 0
	g.heap = append(g.heap[:0], int64(root))
	for len(g.heap) > 0 {
		top := g.pop()
		node, cost := int(top&(1<<indexBits-1)), top>>indexBits
		if cost > g.cost[node] {
			continue
		}
		for _, a := range g.from(node) {
			if through := cost + int64(a.cost); through < g.cost[a.to] {
				g.cost[a.to], hops[a.to] = through, hops[node]
				if node == root {
					hops[a.to] = int16(a.to)
				}
				g.push(through<<indexBits | int64(a.to))
				if visit != nil {
					visit(node, a)
				}
			}
		}
	}
	return hops
}

// push and pop keep a binary heap. container/heap would box every entry, and
// this search is most of the cost of a large room that is changing.
func (g *graph) push(v int64) {
	h := append(g.heap, v) //nolint:gocritic // Assigned back below.
	for i := len(h) - 1; i > 0 && h[(i-1)/2] > h[i]; i = (i - 1) / 2 {
		h[i], h[(i-1)/2] = h[(i-1)/2], h[i]
	}
	g.heap = h
}

func (g *graph) pop() int64 {
	h, last := g.heap, len(g.heap)-1
	top := h[0]
	h[0], h = h[last], h[:last]
	for i := 0; ; {
		child := 2*i + 1
		if child+1 < last && h[child+1] < h[child] {
			child++
		}
		if child >= last || h[i] <= h[child] {
			break
		}
		h[i], h[child], i = h[child], h[i], child
	}
	g.heap = h
	return top
}

// reachWithout returns the nodes that can be reached from start without passing through avoid.
func (g *graph) reachWithout(start, avoid int) []bool {
	seen := make([]bool, len(g.starts)-1)
	seen[start] = true
	for queue := []int{start}; len(queue) > 0; queue = queue[1:] {
		for _, next := range g.from(queue[0]) {
			if to := int(next.to); to != avoid && !seen[to] {
				seen[to], queue = true, append(queue, to)
			}
		}
	}
	return seen
}
