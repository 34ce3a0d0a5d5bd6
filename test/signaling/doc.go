// Package signaling tests real WebRTC peers against each way of introducing
// them: lobbies, the relay, refusals and LAN play.
package signaling
