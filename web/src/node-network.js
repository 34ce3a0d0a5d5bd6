// Gives Node the two globals that the engine takes from a browser, unless it has them.

import { networkInterfaces } from "node:os";

import { PeerConnection } from "node-datachannel";
import { RTCPeerConnection as Polyfill } from "node-datachannel/polyfill";
import { WebSocket as NodeWebSocket } from "ws";

class WebSocket extends NodeWebSocket {
  /** @param {string} url */
  constructor(url) {
    super(url);
    // The engine learns of a failure from the close event, and an error event with no listener would end the process.
    this.on("error", () => {});
  }
}

/** node-datachannel's connection, made to act as a browser's does wherever the engine depends on that. */
class RTCPeerConnection extends Polyfill {
  #native;
  #offeredLoopback = false;

  /** @param {RTCConfiguration} config */
  constructor({ iceServers = [], iceTransportPolicy }) {
    // The library gathers no loopback address, unless it is bound to that.
    const online = Object.values(networkInterfaces()).flat().some((address) => address?.internal === false);
    const native = new PeerConnection("dunlin", {
      iceServers: iceServers.flatMap(urlsOf), iceTransportPolicy, disableAutoNegotiation: true, ...!online && { bindAddress: "127.0.0.1" },
    });
    super({ peerConnection: native });
    this.#native = native;
    if (online) this.addEventListener("icecandidate", (event) => this.#offerLoopback(/** @type {RTCPeerConnectionIceEvent} */ (event).candidate));
  }

  /** Its socket listens on loopback too. A peer that keeps to loopback can use no other candidate. @param {RTCIceCandidate | null} host */
  #offerLoopback(host) {
    if (this.#offeredLoopback || host?.type !== "host") return;
    this.#offeredLoopback = true;
    const candidate = { candidate: `candidate:loopback 1 UDP 1 127.0.0.1 ${host.port} typ host`, sdpMid: host.sdpMid };
    this.dispatchEvent(Object.assign(new Event("icecandidate"), { candidate }));
  }

  /** With no argument, a browser makes an offer or an answer, whichever is due. */
  async setLocalDescription() {
    this.#native.setLocalDescription(this.signalingState === "have-remote-offer" ? "answer" : "offer");
  }
}

/** The library takes credentials inside the URL, and a TURN REST user name holds a colon. @param {RTCIceServer} server */
function urlsOf({ urls, username, credential = "" }) {
  const login = username ? `${encodeURIComponent(username)}:${encodeURIComponent(credential)}@` : "";
  return [urls].flat().map((url) => url.replace(":", `:${login}`));
}

Object.assign(globalThis, {
  WebSocket: globalThis.WebSocket ?? WebSocket,
  RTCPeerConnection: globalThis.RTCPeerConnection ?? RTCPeerConnection,
});
