// A bot, as a game's own tests would have one. It must end by itself once it has left.

import * as dunlin from "dunlin";

import { check } from "./checks.js";

const [room, servers] = process.argv.slice(2);
const failures = await check(dunlin, JSON.parse(servers));
if (failures.length > 0) throw new Error(failures.join("\n"));

const options = { loopback: true, approve: (entity) => bot.get(entity).kind !== "lamp" };
const bot = await dunlin.join(room, options);
const [lamp] = bot.query({ kind: "lamp" });
await bot.request(lamp.entity);
await bot.set(lamp.entity, { components: { ...lamp.components, lit: true } });

const second = await dunlin.join(room, options);
console.log("a second bot is", await second.request(lamp.entity).catch((error) => error.code));
await second.leave();
await bot.leave();
