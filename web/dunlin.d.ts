/** An entity's id: an 11-bit domain and a 21-bit counter. */
export type Entity = number;
/** A member of the room. */
export type Domain = number;
export type Position = [x: number, y: number] | [x: number, y: number, z: number];
export type Policy = "pinned" | "proximity" | "request" | "shared";
export type State = "connecting" | "connected" | "isolated" | "rejoined" | "alone" | "closed";

/**
 * Any JSON. An integer beyond 2^53 is a bigint. `{$entity: id}` is a reference to an entity,
 * which follows it if it is rebound.
 */
export type Value = null | boolean | number | bigint | string | Value[] | { [key: string]: Value };
export type Components = Record<string, Value>;

export interface JoinOptions {
  /** What other members see. */
  name?: string;
  meta?: Record<string, string>;
  /** 32 secret random bytes. A player who comes back with the same key gets their entities back. */
  key?: Uint8Array;
  /** Play only with peers of this build. */
  build?: string;
  /** An access token, for a signal server that demands one. */
  token?: string;
  /** Ticks a second, the same for every member. 60 by default. */
  tickRate?: number;
  /** The most members, while this peer is the host. 32 by default. */
  maxMembers?: number;
  /** Backbone links to aim for (6), and the most links of all kinds (16). */
  degree?: number;
  maxLinks?: number;
  /** How near a player must be to take a proximity entity. No limit by default. */
  range?: number;
  /** Beyond this, positions come about once a second. No limit by default. */
  interestRadius?: number;
  /** Used beside any that the signal server offers. There are none by default. */
  iceServers?: { urls: string[]; username?: string; credential?: string }[];
  /** Send everything through TURN, which hides this player's address. */
  relayOnly?: boolean;
  /** Use only loopback candidates, for tests. */
  loopback?: boolean;
  /** Where dunlin.wasm is, if not beside dunlin.js. Only the first join loads it. */
  wasm?: string | URL;
}

export interface Values {
  /** Replicated reliably. */
  components?: Components;
  /** Components that change every frame. Like the position, only their newest values are sent. */
  streamed?: Components;
  /** Streamed, and only to the peers in the entity's own scope. */
  physics?: Components;
  position?: Position;
}

export interface Spawn extends Values {
  /** "pinned" by default. */
  policy?: Policy;
  /** This entity is where my player is. */
  focus?: boolean;
  /** True by default for "pinned" alone. */
  destroy_on_leave?: boolean;
  kind?: string;
  scope?: string;
}

export interface Change extends Values {
  /** Fail with "not_holder" unless my lease has this epoch. */
  epoch?: number;
}

export type Op =
  | ({ op: "spawn" } & Spawn)
  | ({ op: "set"; entity: Entity } & Change)
  | { op: "remove"; entity: Entity; components: string[] }
  | { op: "despawn"; entity: Entity };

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

export interface Contents {
  entity: Entity;
  components: Components;
  position?: Position;
  kind?: string;
  scope?: string;
}

export interface EntityState extends Contents {
  /** Null if shared. */
  holder: Domain | null;
  epoch: number;
  policy: Policy;
}

export interface Info extends EntityState {
  spawner: Domain;
  /** This peer authors it. */
  held: boolean;
  /** The tick of its last change. */
  changed: number;
  locked: boolean;
  asleep: boolean;
  focus: boolean;
  destroy_on_leave: boolean;
}

export interface Player {
  domain: Domain;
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
  server_connected: boolean;
  bytes_sent: number;
  bytes_received: number;
  malformed: number;
}

/** What other peers did. `joined` and `spawned` also announce what was there before this peer. */
export interface Events {
  joined: { domain: Domain; name?: string };
  left: { domain: Domain };
  host: { domain: Domain };
  /** This peer's own domain has changed. */
  domain: { domain: Domain };
  state: { state: State };
  misbehaved: { domain: Domain; reason: string };
  spawned: Contents;
  /** Only what changed. */
  changed: { entity: Entity; components: Components; position?: Position; removed?: string[] };
  despawned: { entity: Entity };
  /** An entity came into view, or left it, by scope. */
  appeared: Contents;
  vanished: { entity: Entity };
  /** `tick` is when the state that came with the lease is from. */
  acquired: { entity: Entity; epoch: number; tick: number; from: Domain };
  lost: { entity: Entity; epoch: number; to: Domain };
  rebound: { entity: Entity; was: Entity };
  /** This peer's operations that did not stand after a partition. */
  voided: { entity: Entity; set?: string[]; removed?: string[]; despawn?: true };
  entered: { scope: string; entity?: Entity };
  /** This peer is the first in a scope, and should spawn its contents. */
  opened: { scope: string; entity: Entity };
  /** `id` is there on a channel given to `listen`. */
  message: { from: Domain; data: Value; channel: string; tick: number; entity?: Entity; id?: number };
  /** The last event. It has a reason unless this peer chose to leave. */
  closed: { reason?: string };
}

export type ErrorCode =
  | "bad_request" | "no_entity" | "not_holder" | "denied" | "too_large" | "busy"
  | "timeout" // the outcome is unknown
  | "join_failed" | "closed";

/** What every promise here rejects with. */
export class DunlinError extends Error {
  readonly code: ErrorCode;
}

/** A write resolves once it is committed locally. */
export interface Peer {
  readonly domain: Domain;

  /** Adds a listener, and returns a function that removes it. */
  on<Name extends keyof Events>(name: Name, listener: (event: Events[Name]) => void): () => void;

  spawn(what?: Spawn): Promise<Entity>;
  /** Replaces the components that it names. */
  set(entity: Entity, change: Change): Promise<void>;
  remove(entity: Entity, components: string[]): Promise<void>;
  despawn(entity: Entity): Promise<void>;
  /** Commits as one transaction, or not at all. */
  batch(ops: Op[]): Promise<{ entity?: Entity }[]>;

  /** Resolves to the new epoch once the lease is granted. */
  request(entity: Entity): Promise<number>;
  release(entity: Entity): Promise<void>;
  give(entity: Entity, to: Domain): Promise<void>;
  lock(entity: Entity, on?: boolean): Promise<void>;
  focus(entity: Entity, on?: boolean): Promise<void>;

  /** Resolves once it is acknowledged, to the holder's reply if there is one. */
  send(to: { entity: Entity; channel?: string } | ({ peer: Domain } & Delivery), data: Value): Promise<Value | undefined>;
  broadcast(data: Value, how?: Delivery): Promise<void>;
  /** Makes a channel's messages wait, for up to half a second, for `reply` or `refuse`. */
  listen(channel: string, on?: boolean): Promise<void>;
  reply(id: number, data?: Value): Promise<void>;
  refuse(id: number, reason?: string): Promise<void>;

  /** A scope is a path such as "world/cave". The root is "". */
  enter(scope: string): Promise<void>;
  subscribe(scope: string, on?: boolean): Promise<void>;
  move(entity: Entity, scope: string): Promise<void>;
  /** The scope's own entity, which carries its state. */
  scope(scope: string): Promise<Entity>;

  passHost(to: Domain): Promise<void>;
  kick(member: Domain, ban?: boolean): Promise<void>;

  /** Every entity, in id order. */
  world(): Promise<EntityState[]>;
  info(entity: Entity): Promise<Info>;
  players(): Promise<Player[]>;
  status(): Promise<Status>;

  /** Hands everything over and leaves. Closing the tab does the same. */
  leave(): Promise<void>;
}

/** Joins the room at a ws:// or wss:// URL. Add listeners straight away to hear of what is already there. */
export function join(url: string, options?: JoinOptions): Promise<Peer>;
