package mesh

import (
	"container/heap"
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
	// cost and frontier are scratch for the search.
	cost     []int64
	frontier frontier
}

type arc struct {
	to   int32
	cost int32
	// latency is the mean of what the two ends advertise.
	latency time.Duration
}

func (g *graph) from(node int) []arc { return g.arcs[g.starts[node]:g.starts[node+1]] }

// search finds the cheapest routes from root by Dijkstra's method, and returns each node's
// first hop in hops, or -1. visit, if not nil, sees each arc that improves a route.
func (g *graph) search(root int, hops []int16, visit func(from int, a arc)) []int16 {
	const indexBits = 16
	n := len(g.starts) - 1
	hops, g.cost = hops[:0], g.cost[:0]
	for range n {
		hops, g.cost = append(hops, -1), append(g.cost, math.MaxInt64)
	}
	hops[root], g.cost[root] = int16(root), 0
	g.frontier.add(int64(root))
	for len(g.frontier) > 0 {
		top := g.frontier.take()
		node, cost := int(top&(1<<indexBits-1)), top>>indexBits
		if cost > g.cost[node] {
			continue
		}
		for _, a := range g.from(node) {
			through := cost + int64(a.cost)
			if through >= g.cost[a.to] {
				continue
			}
			g.cost[a.to], hops[a.to] = through, hops[node]
			if node == root {
				hops[a.to] = int16(a.to)
			}
			g.frontier.add(through<<indexBits | int64(a.to))
			if visit != nil {
				visit(node, a)
			}
		}
	}
	return hops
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

// frontier is a min-heap of costs, each with its node in the low bits. Entries
// never pass through Push and Pop, which would allocate to box each one.
type frontier []int64

func (f *frontier) add(entry int64) {
	*f = append(*f, entry)
	heap.Fix(f, len(*f)-1)
}

func (f *frontier) take() int64 {
	least := (*f)[0]
	heap.Pop(f)
	return least
}

func (f *frontier) Len() int           { return len(*f) }
func (f *frontier) Less(i, j int) bool { return (*f)[i] < (*f)[j] }
func (f *frontier) Swap(i, j int)      { (*f)[i], (*f)[j] = (*f)[j], (*f)[i] }
func (f *frontier) Push(entry any)     { *f = append(*f, entry.(int64)) }

func (f *frontier) Pop() any {
	*f = (*f)[:len(*f)-1]
	return nil
}
