// The rink's physics. Nothing here knows of the network.

export type Point = [x: number, y: number];
export type Team = "red" | "blue";
type At = readonly number[];

/** Half sizes, since the middle of the rink is the origin. Red defends the left. */
export const rink = { length: 500, width: 300, goal: 100 };
export const radius = { player: 34, puck: 20 };

const skateSpeed = 520;
const shotSpeed = 760;
/** The share of its speed that the puck keeps after a second. */
const glide = 0.5;

const clamp = (value: number, limit: number) => Math.min(Math.max(value, -limit), limit);

export function lineUp(team: Team): Point {
  return [team === "red" ? -300 : 300, Math.random() * 300 - 150];
}

export function skate([x, y]: At, [toX, toY]: At, seconds: number): Point {
  const share = Math.min(1, (skateSpeed * seconds) / Math.hypot(toX - x, toY - y)) || 0;
  return [clamp(x + (toX - x) * share, rink.length - radius.player), clamp(y + (toY - y) * share, rink.width - radius.player)];
}

/** Moves the puck. After a goal it is back in the middle. */
export function slide([x, y]: At, [vx, vy]: At, players: At[], seconds: number): { position: Point; velocity: Point; scorer?: Team } {
  for (const [px, py] of players) {
    if (Math.hypot(x - px, y - py) < radius.player + radius.puck) {
      const away = Math.atan2(y - py, x - px);
      [vx, vy] = [Math.cos(away) * shotSpeed, Math.sin(away) * shotSpeed];
    }
  }
  const [endX, endY] = [rink.length - radius.puck, rink.width - radius.puck];
  [x, y] = [x + vx * seconds, y + vy * seconds];
  if (Math.abs(x) > endX && Math.abs(y) < rink.goal) return { position: [0, 0], velocity: [0, 0], scorer: x > 0 ? "red" : "blue" };
  if (Math.abs(x) > endX) vx = -vx;
  if (Math.abs(y) > endY) vy = -vy;
  const keep = Math.hypot(vx, vy) < 5 ? 0 : glide ** seconds;
  return { position: [clamp(x, endX), clamp(y, endY)], velocity: [vx * keep, vy * keep] };
}
