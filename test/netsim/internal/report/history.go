package report

// History is a run over time, for the page. Times are in seconds.
type History struct {
	WarmupS float64 `json:"warmup"`
	// Size is the side of the world.
	Size   float64 `json:"size"`
	Radius float64 `json:"radius"`
	Marks  []Mark  `json:"marks"`
	Points []Point `json:"points"`
	Frames []Frame `json:"frames"`
	// Tenures has a list for each of the first NPCs.
	Tenures [][]Tenure `json:"tenures"`
	NPCs    int        `json:"npcs"`
}

// Mark is a fault or another event of the scenario.
type Mark struct {
	At   float64 `json:"at"`
	What string  `json:"what"`
}

// Point sums up the interval that ends at At. A nil figure had no samples.
type Point struct {
	At         float64  `json:"at"`
	LatencyP50 *float64 `json:"latencyP50"`
	LatencyP99 *float64 `json:"latencyP99"`
	UploadMean *float64 `json:"uploadMean"`
	UploadMax  *float64 `json:"uploadMax"`
	SpreadP50  *float64 `json:"spreadP50"`
	SpreadMax  *float64 `json:"spreadMax"`
}

// Frame is the map and the mesh at one moment. Places are in thousandths of the world's side.
type Frame struct {
	At float64 `json:"at"`
	// Peers holds the number, x, y, 1 if it is not playing, and its side of a partition.
	Peers [][5]int `json:"peers"`
	// NPCs holds the writer's number, x and y. An NPC that two sides simulate is there twice.
	NPCs [][3]int `json:"npcs"`
	// Links holds two peers' numbers, and 1 if a fault has broken the link.
	Links [][3]int `json:"links"`
}

// Tenure is a time during which one peer wrote one NPC.
type Tenure struct {
	Peer int     `json:"peer"`
	From float64 `json:"from"`
	To   float64 `json:"to"`
}
