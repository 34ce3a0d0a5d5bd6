// Checks of the binding that need no second player. Chromium, Firefox and Node all run them.

/** Text that is the same for two values only if their types and contents are. */
function show(value) {
  if (typeof value !== "object" || value === null) return `${typeof value} ${Object.is(value, -0) ? "-0" : JSON.stringify(String(value))}`;
  const items = Symbol.iterator in value ? [...value] : Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  return `${Object.prototype.toString.call(value)}(${items.map(show)})`;
}

function same(got, want) {
  if (show(got) !== show(want)) throw new Error(`got ${show(got).slice(0, 300)}, want ${show(want).slice(0, 300)}`);
}

const codeOf = (promise) => promise.then(() => "ok", (error) => error.code);

const checks = {
  async valuesComeBackAsTheyWent({ offline, load }) {
    const values = [
      null, true, "", "é\u0000🐑 1234567890123456789,", 0, -0, 0.1, 1e17, -1e21, 2 ** 53, 2 ** 53 - 1, 5e-324, NaN, -Infinity,
      0n, -5n, 2n ** 53n, -(2n ** 64n), 10n ** 40n, [undefined, [], {}], { gone: undefined },
      new Uint8Array([0, 255]), new Uint8Array(200_000).subarray(1), new Set([3, "a"]),
      new Map(), new Map([["b", 1], ["2", 2], ["a", new Set()]]), new Map([[2, "x"], [1n, "y"], [[0], NaN]]),
      { $entity: 7 }, { $entity: -1 }, { $entity: 0.5 }, { $bytes: "AQID" }, { $bytes: new Uint8Array(1) }, { $map: [] }, { $object: { $float: "NaN" } },
      { $price: 1n }, JSON.parse('{"__proto__": {"x": 1}}'),
    ];
    const peer = await offline();
    const entities = await Promise.all(values.map((v) => peer.spawn({ policy: "shared", components: { v }, position: [1e17, 0] })));
    const loaded = await load(peer.save());
    for (const [i, entity] of entities.entries()) {
      for (const { components, position } of [peer.get(entity), await peer.info(entity), loaded.get(entity)]) {
        same([components.v, position], [values[i], [1e17, 0]]);
      }
    }
    await Promise.all([peer.leave(), loaded.leave()]);
  },

  async whatWouldNotComeBackIsRefused({ offline }) {
    const [cycle, holes] = [[], []];
    cycle.push(cycle);
    holes[2] = 1;
    const peer = await offline();
    for (const v of [undefined, new ArrayBuffer(1), new Float32Array(1), new Date(), /x/, new (class Sword {})(), () => {}, Symbol("s"), "\ud83d", cycle, holes]) {
      same(await codeOf(peer.spawn({ components: { v } })), "bad_request");
    }
    same(await codeOf(peer.spawn({ position: [NaN, 0] })), "bad_request");
    same(await codeOf(peer.spawn({ components: new Map([["hp", 1]]) })), "bad_request");
    same(peer.entities.size, 0);
    await peer.leave();
  },

  async aWriteShowsWithNoAwait({ offline }) {
    const peer = await offline({ positionStep: 0.5 });
    void peer.spawn({ kind: "wolf", components: { hp: 9, bag: [] } });
    const [wolf] = peer.held({ kind: "wolf" });
    void peer.set(wolf.entity, { position: [1.1, 2], streamed: { angle: 3 } });
    void peer.remove(wolf.entity, ["bag"]);
    same([wolf.position, wolf.components, wolf.held], [[1, 2], { hp: 9, angle: 3 }, true]);
    same([peer.view().get(wolf.entity), peer.view("angle", "angle").get(wolf.entity)], [[1, 2, 0], 3]);
    same(await codeOf(peer.batch([{ op: "despawn", entity: wolf.entity }, { op: "despawn", entity: 99 }])), "no_entity");
    same(peer.details(wolf.entity).holder, peer.domain);
    void peer.despawn(wolf.entity);
    same(peer.get(wolf.entity), undefined);
    await peer.leave();
    same([await codeOf(peer.spawn()), peer.state], ["closed", "closed"]);
  },

  async aSetThatWaitsToCrossIsAsTheEngineWouldHaveIt({ offline }) {
    const peer = await offline({ positionStep: 0.1, validate: (name, value) => name !== "hp" || value <= 9 });
    const entity = await peer.spawn({ position: [0, 0], components: { hp: 9, v: 0 } }), wolf = peer.get(entity);
    const positions = [[0.25, -0.25], [-0.04, 1e308, -0], [1 / 3, 2 ** 60]];
    const values = [-0, NaN, 2n ** 60n, 1e17, "a\tb\n", { y: [1, { b: null, a: true }], x: 2 }, { $bytes: "AQID" }, new Set([1]), [undefined]];
    for (const change of [...positions.map((position) => ({ position })), ...values.flatMap((v) => [{ streamed: { v } }, { components: { v } }])]) {
      void peer.set(entity, change);
      const shown = [wolf.position, wolf.components, Object.keys(wolf.components.v)], kept = peer.details(entity);
      same(shown, [kept.position, kept.components, Object.keys(kept.components.v)]);
    }
    const mine = { x: 1 };
    void peer.set(entity, { components: { v: mine }, position: [0, 0] });
    mine.x = 2;
    const refused = [{ components: { hp: 10 }, position: [1, 1] }, { position: [1] }, { positon: [1, 1] }, { position: [1, 1], epoch: 7 }].map((change) => codeOf(peer.set(entity, change)));
    same([wolf.position, wolf.components], [[0, 0], { hp: 9, v: { x: 1 } }]);
    same(await Promise.all(refused), ["denied", "bad_request", "bad_request", "not_holder"]);

    // The page does not know that gold is confirmed, so it hears of that from the engine.
    const chest = await peer.spawnOnce("chest", { policy: "shared", confirmed: { gold: 5 }, position: [0, 0] });
    const sets = [{ position: [1, 0] }, { components: { gold: 6 }, position: [2, 0] }].map((change) => codeOf(peer.set(chest, change)));
    same([(await Promise.all(sets)).map((code) => code === "ok"), peer.get(chest).position, peer.get(chest).components], [[true, false], [1, 0], { gold: 5 }]);
    await peer.leave();
  },

  async queriesFollowTheWritesOfTheirTurn({ offline }) {
    const peer = await offline({ sleepEmptyScopes: true, manualFrames: true });
    const ids = (found) => found.map(({ entity }) => entity);
    const [wolf, bat] = await Promise.all([peer.spawn({ kind: "wolf", position: [0, 0] }), peer.spawn({ kind: "bat", components: { hp: 1 } })]);
    same([ids(peer.held()), ids(peer.query({ with: "hp" })), ids(peer.query({ player: peer.player, kind: "wolf" }))], [[wolf, bat], [bat], [wolf]]);
    void peer.set(wolf, { position: [3, 4] });
    void peer.move(bat, "cave");
    same([4.9, 5].map((radius) => ids(peer.query({ near: [0, 0], radius }))), [[], [wolf]]);
    same([ids(peer.query({ scope: "cave", kind: "bat" })), ids(peer.held({ kind: "bat" }))], [[bat], []]);
    void peer.despawn(wolf);
    same(ids(peer.query({ kind: "wolf" })), []);
    for (const filter of [{ knd: "bat" }, { near: [0, 0] }, { scope: 7 }]) same(await codeOf((async () => peer.query(filter))()), "bad_request");
    await peer.leave();
  },

  async aFamilyIsFoundDrawnAndDespawnedAsOne({ offline }) {
    const peer = await offline();
    const cart = await peer.spawn({ position: [10, 0], streamed: { turn: [0, 0, 0, 1] } });
    const rider = await peer.spawn({ position: [0, 0] });
    void peer.attach(rider, cart, [1, 0]);
    const hat = await peer.spawn({ kind: "hat", parent: rider, position: [0, 2] });
    same([peer.get(rider).parent, peer.view().get(hat), peer.view("turn", "rotation").get(cart)], [cart, [11, 2, 0], [0, 0, 0, 1]]);
    same([{ near: [11, 3], radius: 1 }, { parent: cart }, { kind: "hat", parent: cart }].map((filter) => peer.query(filter).map(({ entity }) => entity)), [[hat], [rider], []]);
    void peer.despawn(cart);
    same(peer.entities.size, 0);
    await peer.leave();
  },

  async framesCountTheTicks({ offline }) {
    for (const manualFrames of [false, true]) {
      const peer = await offline({ manualFrames });
      const frames = [];
      peer.on("frame", (frame) => frames.push(frame));
      while (frames.reduce((sum, { steps }) => sum + steps, 0) < 5) {
        await new Promise((later) => setTimeout(later, 20));
        if (manualFrames) peer.update();
      }
      same([frames.at(-1).tick, peer.state, peer.host], [peer.tick, "offline", peer.domain]);
      await peer.leave();
    }
  },

  async validationRefusesAWrite({ offline }) {
    const peer = await offline({
      validate: (name, value) => (name === "nosy" ? peer.members.length > 0 : name !== "hp" || value <= 9),
      validatePosition: ([x]) => x >= 0,
    });
    const writes = [{ components: { hp: 9 }, position: [0, 0] }, { components: { hp: 10 } }, { position: [-1, 0] }, { components: { nosy: 1 } }];
    same(await Promise.all(writes.map((write) => codeOf(peer.spawn(write)))), ["ok", "denied", "denied", "denied"]);
    await peer.leave();
  },

  async scarceThingsAreConfirmedAndSharedOnesMerge({ offline }) {
    const peer = await offline();
    const once = () => peer.spawnOnce("chest", { policy: "shared", confirmed: { gold: 5 } });
    const [chest, again] = await Promise.all([once(), once()]);
    const take = (call) => peer.confirm([{ op: "set", entity: chest, confirmed: { gold: 0 } }], { expect: [{ entity: chest, confirmed: { gold: 5 } }], call });
    same([again, await codeOf(take("a")), await codeOf(take("b")), await peer.outcome("a"), await peer.outcome("b")], [chest, "ok", "conflict", true, false]);
    const tiles = peer.map("tiles");
    void Promise.all([peer.add(chest, { opened: 2 }), tiles.set(chest, 7, new Uint8Array(1)), tiles.set(chest, "7", 1), tiles.set(chest, 8, 1), tiles.delete(chest, 8)]);
    same(peer.get(chest).components, { gold: 0, opened: 2 });
    same([tiles.get(chest, 8), tiles.all(chest)], [undefined, new Map([[7, new Uint8Array(1)], ["7", 1]])]);
    await peer.leave();
  },

  async eachFailureToStartHasItsCode({ join, offline, load }, { room, guarded, nowhere }) {
    const founder = await join(room, { loopback: true, iceServers: [{ urls: "stun:127.0.0.1:3478" }] });
    same(await Promise.all([
      offline({ ticks: 30 }), offline({ key: new Uint8Array(3) }), join("http://127.0.0.1/room"), load(new Uint8Array(9)),
      join(room, { loopback: true }), join(guarded, { token: "wrong" }), join(guarded, { token: () => Promise.reject(new Error("signed out")) }), join(nowhere),
    ].map(codeOf)), ["bad_request", "bad_request", "bad_request", "bad_save", "room_full", "unauthorized", "token_failed", "server_unreachable"]);
    await founder.leave();
  },

  async aLobbyIsMadeFoundAndLocked({ join, Lobbies }, { lobbyServer }) {
    const lobbies = new Lobbies(lobbyServer);
    const metadata = { run: String(Math.random()) };
    const owner = await lobbies.create({ name: "Dunes", password: "sesame", metadata });
    const peer = await join(owner.url, { loopback: true, lobby: owner });
    same((await lobbies.list({ metadata, open: true })).rooms.map((found) => [found.name, found.players]), [["Dunes", 1]]);
    same(await codeOf(lobbies.join(owner.room.code)), "wrong_password");
    same((await lobbies.join(` ${owner.room.code.toLowerCase()} `, "sesame")).url.startsWith("ws://"), true);
    await (await lobbies.reclaim(owner.room.code, owner.key)).update({ locked: true });
    same([await codeOf(lobbies.join(owner.room.code, "sesame")), await codeOf(lobbies.get("../x"))], ["locked", "not_found"]);
    same((await lobbies.match({ metadata })).room.code, (await lobbies.match({ metadata })).room.code);
    await peer.leave();
  },
};

/** Returns the failures. */
export async function check(dunlin, servers) {
  const failures = [];
  for (const [name, run] of Object.entries(checks)) {
    await run(dunlin, servers).catch((error) => failures.push(`${name}: ${error.message}`));
  }
  return failures;
}
