package game

import "github.com/dunlin/dunlin/peer"

// Scene is what to draw in one frame.
type Scene struct {
	Width   int      `json:"width"`
	Height  int      `json:"height"`
	Sprites []Sprite `json:"sprites"`
	// Action is what Input.Use would do: "Pick up", "Put down" or nothing.
	Action string `json:"action"`
	State  string `json:"state"`
}

// Sprite is one entity, as it is drawn.
type Sprite struct {
	ID   peer.Entity `json:"id"`
	Kind string      `json:"kind"`
	X    float64     `json:"x"`
	Y    float64     `json:"y"`
	// Colour and Holder are those of the player who simulates it. The colour is -1
	// while that is nobody in sight.
	Colour  int         `json:"colour"`
	Holder  peer.Domain `json:"holder"`
	Name    string      `json:"name,omitempty"`
	Me      bool        `json:"me,omitempty"`
	Carried bool        `json:"carried,omitempty"`
}

// Scene returns what to draw, after a Frame.
func (g *Game) Scene() Scene {
	p := g.p
	scene := Scene{Width: Width, Height: Height, Sprites: []Sprite{}, State: p.State().String()}
	if g.lantern != 0 {
		scene.Action = "Put down"
	} else if _, away := g.nearestLantern(); away <= reach {
		scene.Action = "Pick up"
	}

	names, colours := map[peer.Domain]string{}, map[peer.Domain]int{}
	for _, member := range p.Members() {
		names[member.Domain] = member.Name
	}
	for e, c := range colour.All(p) {
		info, _ := p.Info(e)
		colours[info.Holder] = c
	}

	// Others' positions come 20 times a second, late and unevenly. The view plays
	// them back smoothly, and hides the change when a sheep changes hands.
	g.view.Update(p)
	for e, at := range g.view.All() {
		info, _ := p.Info(e)
		at = inside(at)
		s := Sprite{ID: e, Kind: info.Kind, X: at.X, Y: at.Y, Colour: -1, Holder: info.Holder, Me: e == g.me, Carried: info.Locked}
		if c, ok := colours[info.Holder]; ok {
			s.Colour = c
		}
		if info.Kind == player {
			s.Name = names[info.Holder]
		}
		scene.Sprites = append(scene.Sprites, s)
	}
	return scene
}
