// The parts of a game's frame among 1,000 entities, for BenchmarkBrowserLoop.

const frames = 200;
/** What was read, so that no read is optimised away. */
export let sum = 0;

function reads(peer) {
  const view = peer.view(), ids = [...peer.entities.keys()];
  const read = (entities) => {
    for (const { position, components } of entities) sum += position[0] + components.hp;
  };
  return {
    get: () => read(ids.map(peer.get)),
    query: () => read(peer.query({ kind: "wolf" })),
    near: () => read(peer.query({ kind: "wolf", near: [500, 0], radius: 10 })),
    view() {
      for (const [, at] of view) sum += at[0];
    },
  };
}

/** Runs the parts in each frame, and returns how long each took. The time of one that returns a promise includes the wait for that. */
async function time(peer, parts) {
  const took = {};
  for (let frame = 0; frame < frames; frame++) {
    await new Promise(requestAnimationFrame);
    for (const [name, part] of Object.entries(parts)) {
      const began = performance.now(), result = part(frame);
      if (result) await result;
      (took[name] ??= []).push(performance.now() - began);
    }
  }
  await peer.leave();
  return took;
}

/** The page holds them all. Each kind of set is timed until its commit. */
export async function own({ offline }) {
  const peer = await offline({ manualFrames: true });
  await peer.batch(Array.from({ length: 1000 }, (_, i) => ({ op: "spawn", kind: "wolf", position: [i, 0], components: { hp: i }, streamed: { angle: 0 } })));
  const ids = [...peer.entities.keys()];
  const sets = (count, change) => (frame) => Promise.all(ids.slice(0, count).map((id, i) => peer.set(id, change(i, Math.sin(i + frame / 60 + count)))));
  return time(peer, {
    update: peer.update,
    held: () => void (sum += peer.held({ kind: "wolf" }).length),
    move100: sets(100, (i, n) => ({ position: [i, n] })),
    turn100: sets(100, (i, n) => ({ position: [i, -n], streamed: { angle: n } })),
    reliable100: sets(100, (_, n) => ({ components: { hp: n } })),
    move1000: sets(1000, (i, n) => ({ position: [i, n] })),
    ...reads(peer),
  });
}

/** Another peer moves them all. It sends less to a page that is slow to start, so the timing waits for whole rounds of changes. */
export async function others({ join }, room) {
  const peer = await join(room, { loopback: true, manualFrames: true });
  let changes = [0];
  peer.on("changed", () => changes[changes.length - 1]++);
  const update = () => void (changes.push(0), peer.update());
  while (changes.slice(-60).filter((count) => count >= 500).length < 10) {
    await new Promise(requestAnimationFrame);
    update();
  }
  changes = [];
  const { update: updates, ...took } = await time(peer, { update, ...reads(peer) });
  return { ...took, update1000: updates.flatMap((ms, frame) => (changes[frame] >= 500 ? [ms * 1000 / changes[frame]] : [])) };
}
