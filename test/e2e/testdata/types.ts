// What a game may write, and what the compiler must refuse. Nothing here runs.

import { type Domain, type Entity, join, Lobbies, type Value } from "dunlin";

interface Item { name: string; weight?: number }
interface Game {
  components: { hp: number; bag: Item[]; target: { $entity: Entity } };
  methods: { hit(damage: number): { left: number }; ping(): void };
  channels: { chat: string };
  maps: { tiles: Map<number, Item> };
}

const owner = await new Lobbies("https://example.test", { token: async () => "t" }).create({ name: "Dunes" });
const peer = await join<Game>(owner.url, { lobby: owner, iceServers: [{ urls: "stun:example.test" }] satisfies RTCIceServer[] });
const sword: Item = { name: "sword" };
const me = await peer.spawn({ components: { hp: 9, bag: [sword] } });
const member: Domain = peer.members[0].domain;

peer.get(me)?.components.bag?.[0].weight satisfies number | undefined;
(await peer.method("hit").call(me, 3)).left satisfies number;
await peer.method("ping").call(me);
peer.method("hit").handle((damage, { entity }) => ({ left: (peer.get(entity)?.components.hp ?? 0) - damage }));
peer.channel("chat").on((text, { from }) => peer.channel("chat").send(from, text.toUpperCase()));
peer.on("changed", ({ components }) => components.hp satisfies number | undefined);
peer.map("tiles").get(me, 7)?.name satisfies string | undefined;
await peer.add(me, { hp: 1 });
peer.view("hp").get(me) satisfies number | undefined;

// @ts-expect-error An entity is not a member.
await peer.kick(me);
// @ts-expect-error A member is not an entity.
await peer.despawn(member);
// @ts-expect-error The wrong type.
await peer.set(me, { components: { hp: "nine" } });
// @ts-expect-error No such component.
await peer.set(me, { components: { mana: 1 } });
// @ts-expect-error The wrong argument.
await peer.method("hit").call(me, "hard");
// @ts-expect-error A handler cannot wait.
peer.method("hit").handle(async () => ({ left: 0 }));
// @ts-expect-error No such channel.
peer.channel("voice");
// @ts-expect-error A bag cannot be interpolated.
peer.view("bag");
// @ts-expect-error A bag is no counter.
await peer.add(me, { bag: 1 });
// @ts-expect-error Only set writes.
peer.get(me)!.components.hp = 1;

// A game that declares nothing may write any value, and use plain numbers as ids.
const untyped = await join("ws://localhost:3536/den");
await untyped.set(7, { components: { sword } });
await untyped.send({ peer: 3 }, sword);
(await untyped.info(7)).components.anything satisfies Value;
