import { play } from "./game";
import { Screen } from "./screen";

const query = new URLSearchParams(location.search);
const screen = new Screen();
const room = query.get("room") ?? `ws://${location.hostname}:3536/rink`;
const name = [...(query.get("name") ?? "").trim()].slice(0, 16).join("");

play(room, { name, loopback: query.has("loopback") }, screen).catch((error: Error) => screen.say(`${error.message}. Reload to try again.`));
