// Dunlin: peer-to-peer multiplayer with no game server. docs/browser.md is the guide.

declare const brand: unique symbol;

/** An entity's id. It is a number, but the compiler keeps it apart from a member's. */
export type Entity = number & { readonly [brand]?: "entity" };
/** A member of the room. */
export type Domain = number & { readonly [brand]?: "member" };
/** A player, by its key: the same in every room and every save. */
export type PlayerID = string & { readonly [brand]?: "player" };
/** An entity inside a value. It follows the entity if that is rebound, which a bare id would not. */
export interface Reference { $entity: Entity }

export type Position = [x: number, y: number] | [x: number, y: number, z: number];
export type Vector = [x: number, y: number, z: number];
export type Policy = "pinned" | "proximity" | "request" | "shared";
export type State = "connecting" | "connected" | "isolated" | "rejoined" | "offline" | "closed";

/** What comes back as it went. Anything else, such as a Date or a class's instance, is refused with "bad_request". */
export type Value =
  | null | undefined | boolean | number | bigint | string | Uint8Array | Opaque
  | Value[] | Map<Value, Value> | Set<Value> | { [key: string]: Value };
export type Components = Record<string, Value>;

/** A Go peer's value that JavaScript has no type for. It can be written back. */
export class Opaque {
  private constructor();
  readonly [brand]: "opaque";
}

/**
 * What a game declares, once, and passes to `join<Game>`. Each part is optional.
 *
 *     interface Game {
 *       components: { hp: number; bag: Item[] };
 *       methods: { hit(damage: number): { left: number } };
 *       channels: { chat: string };
 *     }
 *
 * The types are a promise among honest peers. `validate` is what holds others to them.
 */
export interface Schema {
  components?: object;
  methods?: object;
  channels?: object;
  /** Each as a Map's type, such as `tiles: Map<number, Tile>`. */
  maps?: object;
}

type ComponentsOf<G> = G extends { components: infer C } ? C : Components;
type MethodsOf<G> = G extends { methods: infer M } ? M : Record<string, (data: any) => any>;
type ChannelsOf<G> = G extends { channels: infer C } ? C : Record<string, any>;
type MapsOf<G> = G extends { maps: infer M } ? M : Record<string, Map<string | number, any>>;
type NameIn<T> = keyof T & string;
type ComponentName<G> = NameIn<ComponentsOf<G>>;
/** The components whose values are of a type. */
type NamesOfType<G, T> = string extends ComponentName<G> ? string
  : { [Name in ComponentName<G>]: NonNullable<ComponentsOf<G>[Name]> extends T ? Name : never }[ComponentName<G>];
type Read<G> = string extends ComponentName<G> ? ComponentsOf<G> : Partial<ComponentsOf<G>>;
type Written<G> = G extends { components: infer C } ? Partial<C> : object;

/** An access token, or what gets one. A function is asked at each dial, so a long game can renew its token. */
export type Token = string | (() => string | Promise<string>);

/** The settings of docs/peer.md. Durations are in milliseconds. */
export interface JoinOptions<G extends Schema = Schema> {
  /** What other members see: at most 128 bytes, and 4 KiB. */
  name?: string;
  meta?: Record<string, string>;
  /** 32 secret random bytes, as from `storedKey`. A player who comes back with the same key gets their entities back. */
  key?: Uint8Array;
  /** Play only with peers of this build. */
  build?: string;
  /** For a signal server that demands one. */
  token?: Token;
  /** The lobby that this player owns. Each dial restores it first, in case the server has restarted. */
  lobby?: LobbyOwner;

  /** Ticks a second, the same for every member. 60 by default. */
  tickRate?: number;
  /** How many times a second streamed values are sent. 20 by default. */
  streamRate?: number;
  /** The most members. The founder's value counts. 32 by default. */
  maxMembers?: number;
  /** Run no frames. The game calls `update` from its own loop. */
  manualFrames?: boolean;

  /** Backbone links to aim for (6), and the most links of all kinds (16). */
  degree?: number;
  maxLinks?: number;
  topology?: "partial" | "full" | "star";
  /** The bytes a second that this peer may send. By default it finds out. */
  uplink?: number;
  /** Beyond this, positions come about once a second. No limit by default. */
  interestRadius?: number;
  /** Turns on the `approached` and `receded` events. */
  rangeEvents?: boolean;
  /** `held` passes over what is in a scope that nobody is in or watches. Every peer should say the same. */
  sleepEmptyScopes?: boolean;
  /** Rounds the positions that this peer writes, which makes them smaller. */
  positionStep?: number;

  /** How near a player must be to take a proximity entity, and what happens if none is. */
  range?: number;
  fallback?: "stay" | "host" | "sleep";
  /** Replaces the straight line, for proximity. It must not call the peer. */
  distance?(entity: Vector, player: Vector): number;
  /** How long a holder keeps a proximity entity before a nearer player can have it. */
  minHold?: number;
  /** The most proximity entities that this peer takes while others can. */
  maxHeld?: number;
  /** Asked before a lease is granted. What it writes goes with the lease. */
  approve?(entity: Entity, asker: Domain): boolean;
  /** Asked on the host about each newcomer: true admits it, and a string says why not. Give it on every peer, since any may become host. */
  admit?(newcomer: Omit<Player, "domain" | "scope">): boolean | string;
  /**
   * Judges every component's value, from any member. A transaction with one that it refuses, or throws on, is void on
   * every peer. So that all agree, the answer must depend on the arguments alone. It must not call the peer.
   */
  validate?(component: ComponentName<G> | (string & {}), value: unknown): boolean;
  validatePosition?(position: Position): boolean;

  /** Be the room's server: domain 0, the host and the clock. */
  authority?: boolean;
  acceptAuthority?: boolean;
  noClientSpawns?: boolean;

  joinTimeout?: number;
  foundAfter?: number;
  leaveTimeout?: number;
  linkTimeout?: number;
  stallTimeout?: number;
  hideAfter?: number;
  dropAfter?: number;
  callTimeout?: number;
  /** How long a side with no quorum waits before it goes on confirming alone. Negative means never. */
  aloneAfter?: number;

  /** As for RTCPeerConnection. They are used beside any that the signal server offers, and there are none by default. */
  iceServers?: readonly { urls: string | readonly string[]; username?: string; credential?: string }[];
  /** Send everything through TURN, which hides this player's address. */
  relayOnly?: boolean;
  /** Use only loopback candidates, for tests. */
  loopback?: boolean;
  /** Gets the host's decisions, and the causes of failed links. */
  log?(line: string): void;
  /** Where dunlin.wasm is, if not in the package. Only the first peer loads it. */
  wasm?: string | URL;
}

export interface Values<G = Schema> {
  /** Replicated reliably. */
  components?: Written<G>;
  /** Components that change every frame. Like the position, only their newest values are sent. */
  streamed?: Written<G>;
  /** Streamed, and only to the peers in the entity's own scope. */
  physics?: Written<G>;
  position?: Readonly<Position>;
}

export interface Spawn<G = Schema> extends Values<G> {
  /** Attaches it. Its position is then relative to the parent's. */
  parent?: Entity;
  /** From 1 to 100: its share of the holder's streams, when the uplink is short. */
  priority?: number;
  /** "pinned" by default, or for a child its parent's. */
  policy?: Policy;
  /** This entity is where my player is. */
  focus?: boolean;
  /** True by default for "pinned" alone. */
  destroy_on_leave?: boolean;
  kind?: string;
  scope?: string;
}

export interface Change<G = Schema> extends Values<G> {
  /** Fail with "not_holder" unless my lease has this epoch. */
  epoch?: number;
}

export type Op<G = Schema> =
  | ({ op: "spawn" } & Spawn<G>)
  | ({ op: "set"; entity: Entity } & Change<G>)
  | { op: "remove"; entity: Entity; components: ComponentName<G>[] }
  | { op: "attach"; entity: Entity; parent: Entity; position?: Readonly<Position> }
  | { op: "detach"; entity: Entity }
  | { op: "add"; entity: Entity; counters: Amounts<G> }
  | { op: "put"; entity: Entity; map: NameIn<MapsOf<G>>; entries: Entry<unknown>[] }
  | { op: "despawn"; entity: Entity };

type Amounts<G> = { [Name in NamesOfType<G, number>]?: number };

/** One key of a map. With no value, it is deleted. */
export interface Entry<V = Value> {
  key: string | number;
  value?: V;
}

/** A spawn inside `confirm`. Only another `confirm` can despawn what it makes. */
export interface ScarceSpawn<G = Schema> extends Spawn<G> {
  /** Components that only `confirm` can write. */
  confirmed?: Written<G>;
}

export type ConfirmOp<G = Schema> =
  /** A key is spawned once in a room, whoever tries. */
  | ({ op: "spawn"; key?: string } & ScarceSpawn<G>)
  | { op: "set"; entity: Entity; confirmed: Written<G> }
  | { op: "remove"; entity: Entity; components: ComponentName<G>[] }
  | { op: "despawn"; entity: Entity };

/** Another member's `confirm`, which writes what this peer holds. A component with no value is removed. */
export interface Proposal {
  id: number;
  from: Domain;
  call?: string;
  changes: { entity: Entity; spawn?: true; despawn?: true; component?: string; value?: Value }[];
}

export interface Delivery {
  /** "default" by default. */
  channel?: string;
  /** "reliable" by default. The others take at most about 1,000 bytes. */
  delivery?: "reliable" | "unreliable" | "latest";
  /** Above zero, it goes ahead of streams on a busy link; below zero, behind them. */
  priority?: number;
  /** Deliver it in the first frame at or after this tick. */
  tick?: number;
}

/** An entity that this peer sees. The object lasts as long as the entity, and changes in place. Only `set` may change it. */
export interface Seen<G = Schema> {
  readonly entity: Entity;
  readonly kind: string | undefined;
  readonly parent: Entity | undefined;
  /** Relative to the parent, if it has one. A view gives its place in the world. */
  readonly position: Readonly<Position> | undefined;
  readonly components: Readonly<Read<G>>;
  /** This peer has its lease, and so may write it. */
  readonly held: boolean;
}

/** An entity must pass each filter that is given. */
export interface Filter {
  kind?: string;
  scope?: string;
  /** A component that it has. */
  with?: string;
  /** Its place in the world is within `radius` of this. */
  near?: Readonly<Position>;
  radius?: number;
  parent?: Entity;
  /** The pinned entities that this player spawned. */
  player?: PlayerID;
}

export interface Contents<G = Schema> {
  entity: Entity;
  components: Read<G>;
  position?: Position;
  parent?: Entity;
  kind?: string;
  scope?: string;
}

export interface EntityState<G = Schema> extends Contents<G> {
  /** Null if shared. */
  holder: Domain | null;
  epoch: number;
  policy: Policy;
}

export interface Info<G = Schema> extends EntityState<G> {
  spawner: Domain;
  /** The spawner, who may be long gone. */
  player: PlayerID;
  /** This peer authors it. */
  held: boolean;
  /** The tick of its last change. */
  changed: number;
  locked: boolean;
  asleep: boolean;
  focus: boolean;
  destroy_on_leave: boolean;
  priority?: number;
  world_position?: Vector;
}

export interface Player {
  domain: Domain;
  player: PlayerID;
  /** Who the signal server says that it is, from its token or ticket. */
  subject?: string;
  name: string;
  meta?: Record<string, string>;
  scope?: string;
}

export interface Status {
  domain: Domain;
  host: Domain;
  members: Domain[];
  links: Domain[];
  tick: number;
  tick_rate: number;
  /** Room time and Unix time, read at the same instant. */
  clock_ms: number;
  wall_ms: number;
  state: State;
  /** Enough members can be reached to confirm. */
  quorum: boolean;
  room_closed: boolean;
  server_connected: boolean;
  bytes_sent: number;
  bytes_received: number;
  malformed: number;
}

type MemberEvent = Omit<Player, "name" | "scope"> & { name?: string };

export interface Frame {
  /** The room's tick, which is the same on every peer. */
  tick: number;
  /** How many fixed steps to simulate. A stall causes no burst. */
  steps: number;
  /** The room's time, in milliseconds. */
  time: number;
  /** The time since the last frame, up to 0.1. */
  seconds: number;
}

export interface Message<T = Value> {
  from: Domain;
  data: T;
  channel: string;
  tick: number;
  entity?: Entity;
  /** On a channel given to `listen`. */
  id?: number;
}

/** What other peers did. `joined` and `spawned` also announce what was there before this peer. */
export interface Events<G = Schema> {
  /** The place for the game's loop. It follows the frame's other events, and its writes travel together. */
  frame: Frame;
  joined: MemberEvent;
  left: MemberEvent & { reason: "quit" | "timeout" | "kicked" | "renumbered" };
  /** A member has another name, or other metadata. */
  member: MemberEvent;
  host: { domain: Domain };
  /** This peer's own domain has changed. */
  domain: { domain: Domain };
  state: { state: State };
  misbehaved: { domain: Domain; reason: string };
  spawned: Contents<G> & { tick: number; maps?: Record<string, Entry[]> };
  /** Only what changed. `tick` is the writer's. */
  changed: { entity: Entity; tick: number; components: Read<G>; position?: Position; removed?: string[]; maps?: Record<string, Entry[]> };
  despawned: { entity: Entity };
  /** An entity came into view, or left it, by scope. */
  appeared: Contents<G> & { tick: number };
  vanished: { entity: Entity };
  /** `tick` is when the state that came with the lease is from. */
  acquired: { entity: Entity; epoch: number; tick: number; from: Domain };
  lost: { entity: Entity; epoch: number; to: Domain };
  /** Another peer has attached or detached it. `was` is its old parent. */
  reparented: { entity: Entity; parent?: Entity; was?: Entity };
  /** With `rangeEvents`: it has come within the interest radius, or left it. */
  approached: { entity: Entity };
  receded: { entity: Entity };
  rebound: { entity: Entity; was: Entity };
  /** This peer's operations that did not stand after a partition. */
  voided: { entity: Entity; set?: string[]; removed?: string[]; despawn?: true };
  /** A split voided part of a batch or a handler, and Dunlin has taken back this other part. Nothing is left to do. */
  undone: { entity: Entity; set?: string[]; spawn?: true; despawn?: true };
  entered: { scope: string; entity?: Entity };
  /** This peer is the first in a scope, and should spawn its contents. */
  opened: { scope: string; entity: Entity };
  /** The host has despawned all that was in a scope. */
  cleared: { scope: string; entity?: Entity };
  message: Message;
  /** After `consider`. It waits up to 30 s for `accept` or `decline`. */
  proposal: Proposal;
  /** This side had confirmed without a quorum, and all that is undone. The events that follow say what has changed back. */
  rolled_back: object;
  /** Reliable messages from a member will never come. */
  missed: { domain: Domain; reason: string };
  /** This peer was away for long enough to miss some writes, and has the latest values. */
  skipped: object;
  /** The last event. It has a code and a reason unless this peer left cleanly. */
  closed: { code?: ErrorCode; reason?: string };
}

export type ErrorCode =
  | "bad_request" | "no_entity" | "not_holder" | "denied" | "too_large" | "busy" | "closed"
  | "timeout" // the outcome is unknown
  | "conflict" | "no_quorum" // a confirm did nothing
  | "undone" // a write in a method's handler, which then failed
  // Why a peer could not start, or has closed:
  | "load_failed" | "bad_save" | "token_failed" | "server_unreachable" | "unauthorized" | "refused" | "room_full"
  | "wrong_version" | "wrong_build" | "wrong_tick_rate" | "no_authority" | "join_timeout" | "kicked" | "replaced"
  | "room_closed" | "not_admitted" | "undelivered"
  // A lobby's refusals. docs/signaling.md has the server's others.
  | "not_found" | "wrong_password" | "not_invited" | "banned" | "locked"
  | (string & {});

/** What every promise here rejects with. */
export class DunlinError extends Error {
  readonly code: ErrorCode;
}

/** Values as they should be drawn: this peer's own at once, and the others' played back smoothly. */
export interface View<T> extends Iterable<[Entity, T]> {
  /** The first read in a frame fixes the values, so draw after the frame's writes. */
  get(entity: Entity): T | undefined;
}

/** A message to whoever holds an entity, with a reply. */
export interface Method<Data extends unknown[], Reply> {
  call(entity: Entity, ...data: Data): Promise<Reply>;
  /**
   * Answers the calls to the entities that this peer holds, and returns what stops that. If the handler throws,
   * or one of its writes fails, all its writes are undone and the caller is "denied". It cannot be async.
   * They are also undone if a split voids a value that it read. To see that, `components` and `position` are proxies while it runs.
   */
  handle(handler: (data: Data[0], message: Message<Data[0]> & { entity: Entity }) => Reply): () => void;
}

/** A table on a shared entity. A write sends one key, and for each key the last writer wins. */
export interface SharedMap<K, V> {
  get(entity: Entity, key: K): V | undefined;
  /** A copy. To follow a large map, copy it once and apply each `changed` event's `maps`. */
  all(entity: Entity): Map<K, V>;
  set(entity: Entity, key: K, value: V): Promise<void>;
  delete(entity: Entity, key: K): Promise<void>;
}

/** Messages beside the world. With a tick, one is held until the receiver's first frame at or after it. */
export interface Channel<T> {
  send(to: Domain, data: T, tick?: number): Promise<void>;
  broadcast(data: T, tick?: number): Promise<void>;
  on(listener: (data: T, message: Message<T>) => void): () => void;
}

/** A write shows at once, with no await. Its promise resolves when it is committed locally, at the end of the turn. */
export interface Peer<G extends Schema = Schema> {
  readonly domain: Domain;
  readonly player: PlayerID;
  readonly host: Domain;
  readonly state: State;
  readonly tick: number;
  readonly steps: number;
  readonly tickRate: number;
  /** Those that can be reached, this peer included. */
  readonly members: Player[];
  /** Those that have dropped out, and whose seats are kept. */
  readonly away: Pick<Player, "domain" | "player" | "subject">[];
  readonly banned: Pick<Player, "player" | "subject">[];

  /** Adds a listener, and returns a function that removes it. */
  on<Name extends keyof Events>(name: Name, listener: (event: Events<G>[Name]) => void): () => void;
  /** Runs one frame. Only a game with `manualFrames` calls it. */
  update(): void;

  /** Every entity that this peer sees. Reading these costs what reading any Map does. */
  readonly entities: ReadonlyMap<Entity, Seen<G>>;
  get(entity: Entity): Seen<G> | undefined;
  holds(entity: Entity): boolean;
  /** In id order. It looks through the entities of the `kind`, or all of them if none is given. */
  query(filter?: Filter): Seen<G>[];
  /** The entities that this peer should simulate: those that it holds, and that are not asleep. */
  held(filter?: Filter): Seen<G>[];
  /** Adds the holder, the scope and the rest. Each call crosses into the engine. */
  details(entity: Entity): Info<G> | undefined;
  /** A view of positions, or of a component. An "angle" in radians, "degrees" and a "rotation" turn the short way. */
  view(): View<Vector>;
  view(component: NamesOfType<G, number>, style?: "number" | "angle" | "degrees"): View<number>;
  view(component: NamesOfType<G, readonly number[]>, style: "rotation"): View<[x: number, y: number, z: number, w: number]>;

  spawn(what?: Spawn<G>): Promise<Entity>;
  /** Replaces the components that it names. */
  set(entity: Entity, change: Change<G>): Promise<void>;
  remove(entity: Entity, components: ComponentName<G>[]): Promise<void>;
  despawn(entity: Entity): Promise<void>;
  /** The child stays where it is, unless `position` seats it. It is despawned with its parent. */
  attach(child: Entity, parent: Entity, position?: Readonly<Position>): Promise<void>;
  detach(child: Entity): Promise<void>;
  /** Commits as one transaction, or not at all. If a split voids a value that `reads` names, the batch is undone too. */
  batch(ops: Op<G>[], how?: { reads?: { entity: Entity; components?: string[]; position?: boolean }[] }): Promise<{ entity?: Entity }[]>;
  /** Adds whole amounts to a shared entity's counters, whose totals show among its components. No addition is lost. */
  add(entity: Entity, counters: Amounts<G>): Promise<void>;
  map<Name extends NameIn<MapsOf<G>>>(name: Name): MapsOf<G>[Name] extends Map<infer K, infer V> ? SharedMap<K, V> : never;

  /**
   * One transaction that is final, on every peer or on none. It runs only if each entity in `expect` exists and has
   * those confirmed values, and otherwise fails with "conflict". Its writes show when it resolves.
   */
  confirm(ops: ConfirmOp<G>[], how?: { expect?: { entity: Entity; confirmed?: Written<G> }[]; call?: string }): Promise<{ entity?: Entity }[]>;
  /** Spawns these unless the key has been spawned, and resolves to the first of them, whoever made it and even if it is dead. */
  spawnOnce(key: string, first: ScarceSpawn<G>, ...others: ScarceSpawn<G>[]): Promise<Entity>;
  /** Whether this player's `confirm` with this `call` was confirmed, also before a reload. */
  outcome(call: string): Promise<boolean>;
  /** Goes on confirming without a quorum now, at the risk of a rollback. */
  goAlone(): Promise<void>;
  /** Reports others' confirms that write what this peer holds, as `proposal` events. Otherwise they are denied. */
  consider(on?: boolean): Promise<void>;
  accept(id: number): Promise<void>;
  decline(id: number, reason?: string): Promise<void>;

  /** Resolves to the new epoch once the lease is granted. */
  request(entity: Entity): Promise<number>;
  release(entity: Entity): Promise<void>;
  give(entity: Entity, to: Domain): Promise<void>;
  lock(entity: Entity, on?: boolean): Promise<void>;
  focus(entity: Entity, on?: boolean): Promise<void>;

  method<Name extends NameIn<MethodsOf<G>>>(name: Name):
    MethodsOf<G>[Name] extends (...data: infer Data) => infer Reply ? Method<Data, Reply> : never;
  channel<Name extends NameIn<ChannelsOf<G>>>(name: Name, how?: Pick<Delivery, "delivery" | "priority">): Channel<ChannelsOf<G>[Name]>;

  /** Resolves once it is acknowledged, to the holder's reply if there is one. */
  send(to: { entity: Entity; channel?: string } | ({ peer: Domain } & Delivery), data: unknown): Promise<Value>;
  broadcast(data: unknown, how?: Delivery): Promise<void>;
  /** Makes a channel's messages wait, for up to half a second, for `reply` or `refuse`. */
  listen(channel: string, on?: boolean): Promise<void>;
  reply(id: number, data?: unknown): Promise<void>;
  refuse(id: number, reason?: string): Promise<void>;

  /** A scope is a path such as "world/cave". The root is "". */
  enter(scope: string): Promise<void>;
  subscribe(scope: string, on?: boolean): Promise<void>;
  move(entity: Entity, scope: string): Promise<void>;
  /** Takes this player through a door with its avatar: enter, move and a new position in one. */
  travel(avatar: Entity, scope: string, position: Readonly<Position>): Promise<void>;
  /** Despawns all that is in a scope, whoever holds it. Only the host may. */
  clear(scope: string): Promise<void>;
  prioritise(entity: Entity, priority: number): Promise<void>;
  /** Gets an entity at the full rate at any distance. */
  keepNear(entity: Entity, on?: boolean): Promise<void>;
  setInterestRadius(radius: number): Promise<void>;
  /** The scope's own entity, which carries its state. */
  scope(scope: string): Promise<Entity>;

  /** Changes what the others see of this member. */
  describe(me: { name?: string; meta?: Record<string, string> }): Promise<void>;
  /** The entity with the room's own state, which the host holds. The host's first call makes it, and until then the others get "no_entity". */
  room(): Promise<Entity>;
  /** These four are the host's. */
  passHost(to: Domain): Promise<void>;
  kick(member: Domain, ban?: boolean): Promise<void>;
  ban(player: PlayerID, on?: boolean): Promise<void>;
  /** Keeps newcomers out. */
  closeRoom(on?: boolean): Promise<void>;

  /** Every entity in id order, those in scopes that this peer does not see too. */
  world(): Promise<EntityState<G>[]>;
  info(entity: Entity): Promise<Info<G>>;
  players(): Promise<Player[]>;
  status(): Promise<Status>;

  /** The world, for `load` here or for Load in Go. */
  save(): Uint8Array;
  /** Takes an offline world to a room, and resolves once the server has let it in. */
  open(url: string | URL): Promise<void>;
  /** Hands everything over and leaves. */
  leave(): Promise<void>;
}

/** Joins the room at a ws:// or wss:// URL. Add listeners straight away to hear of what is already there. */
export function join<G extends Schema = Schema>(url: string | URL, options?: JoinOptions<G>): Promise<Peer<G>>;
/** Starts a world with no server and no other players. `open` lets them in later. */
export function offline<G extends Schema = Schema>(options?: JoinOptions<G>): Promise<Peer<G>>;
/** Starts an offline world from what `save` returned. */
export function load<G extends Schema = Schema>(save: Uint8Array | ArrayBuffer, options?: JoinOptions<G>): Promise<Peer<G>>;

/**
 * The player's key, made and stored at the first call. In sessionStorage, the default, each tab is a player that
 * outlives a reload. In localStorage the player comes back next week, and a second tab replaces the first.
 */
export function storedKey(storage?: { getItem(name: string): string | null; setItem(name: string, value: string): void }, name?: string): Uint8Array;

export interface LobbySettings {
  name?: string;
  metadata?: Record<string, string>;
  max_players?: number;
  unlisted?: boolean;
  password?: string;
  friends_only?: boolean;
  allow?: string[];
}

export interface LobbyRoom {
  code: string;
  name: string;
  metadata?: Record<string, string>;
  players: number;
  max_players: number;
  unlisted: boolean;
  has_password: boolean;
  friends_only: boolean;
  locked: boolean;
}

export interface Ticket {
  room: LobbyRoom;
  player: string;
  /** What to `join`. It holds the credential, so keep it private. */
  url: string;
}

export interface LobbyChange {
  name?: string;
  /** Merged in. An empty value removes its key. */
  metadata?: Record<string, string>;
  locked?: boolean;
  allow?: string[];
  disallow?: string[];
  ban?: string[];
  unban?: string[];
}

export interface LobbyStatus extends Ticket {
  owner_key: string;
  members: { peer: string; player: string }[];
  allowed?: string[];
  banned?: string[];
}

export interface LobbyOwner extends Readonly<Ticket> {
  /** What `reclaim` needs. Each update makes a new one. */
  readonly key: string;
  update(change: LobbyChange): Promise<LobbyStatus>;
}

/** A signal server's lobbies, as docs/lobbies.md describes them. */
export class Lobbies {
  constructor(server: string | URL, options?: { token?: Token });
  create(settings?: LobbySettings): Promise<LobbyOwner>;
  reclaim(code: string, key: string): Promise<LobbyOwner>;
  list(filter?: { name?: string; metadata?: Record<string, string>; open?: boolean; limit?: number; after?: string }): Promise<{ rooms: LobbyRoom[]; next?: string }>;
  get(code: string): Promise<LobbyRoom>;
  join(code: string, password?: string): Promise<Ticket>;
  /** A seat in the fullest open public lobby that has these, or in a new one. */
  match(wanted?: Pick<LobbySettings, "metadata" | "max_players">): Promise<Ticket>;
}

// Without this, a declaration file exports its helper types too.
export {};
