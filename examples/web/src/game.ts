// All of the game's networking.

import { join, type JoinOptions, storedKey } from "dunlin";

import { lineUp, type Point, skate, slide, type Team } from "./rules";
import type { Screen } from "./screen";

interface Rink {
  components: { team: Team; name: string; velocity: Point; red: number; blue: number };
}

export async function play(room: string, options: JoinOptions, screen: Screen) {
  // With a stored key, a player who reloads the page gets the same skater back.
  const peer = await join<Rink>(room, { ...options, key: storedKey(), build: "rink/1", minHold: 200 });
  peer.on("closed", ({ reason = "You have left" }) => screen.say(`${reason}. Reload to play again.`));
  const all = (kind: string) => peer.query({ kind });

  // A key is spawned once in a room, however many players try. The nearest player simulates the puck.
  await peer.spawnOnce("rink", { kind: "board", policy: "shared" }, { kind: "puck", policy: "proximity", position: [0, 0] });

  if (peer.query({ kind: "skater", player: peer.player }).length === 0) {
    const reds = all("skater").filter((skater) => skater.components.team === "red").length;
    const team = reds * 2 > all("skater").length ? "blue" : "red";
    await peer.spawn({ kind: "skater", focus: true, position: lineUp(team), components: { team, name: options.name || "Guest" } });
  }

  const view = peer.view();
  peer.on("frame", ({ seconds }) => {
    const [board] = all("board");
    for (const { entity, kind, position = [0, 0], components } of peer.held()) {
      if (kind === "skater") peer.set(entity, { position: skate(position, screen.target ?? position, seconds) });
      if (kind !== "puck") continue;
      const moved = slide(position, components.velocity ?? [0, 0], all("skater").map((skater) => skater.position!), seconds);
      peer.set(entity, { position: moved.position, streamed: { velocity: moved.velocity } });
      if (moved.scorer && board) peer.add(board.entity, { [moved.scorer]: 1 });
    }
    // The view shows what this peer holds at once, and plays the rest back smoothly.
    const skaters = all("skater").map(({ entity, held, components: { team = "red", name = "" } }) => ({ at: view.get(entity) ?? [0, 0], team, name, me: held }));
    screen.draw(skaters, all("puck").map((puck) => view.get(puck.entity))[0], board?.components ?? {});
  });
}
