//! A game on the published matchbox_socket, with nothing of Dunlin's in it.
//!
//! `stock-client URL` greets each peer on a reliable channel, and prints a line
//! for everything that happens.

use matchbox_socket::{PeerState, RtcIceServerConfig, WebRtcSocket};
use std::time::Duration;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let url = std::env::args().nth(1).ok_or("usage: stock-client URL")?;
    // The default would contact a public STUN server.
    let no_stun = RtcIceServerConfig {
        urls: vec![],
        username: None,
        credential: None,
    };
    let (mut socket, message_loop) = WebRtcSocket::builder(url)
        .ice_server(no_stun)
        .reconnect_attempts(Some(1))
        .signaling_keep_alive_interval(Some(Duration::from_millis(500)))
        .add_reliable_channel()
        .build();
    tokio::pin!(message_loop);

    let mut me = None;
    loop {
        tokio::select! {
            ended = &mut message_loop => return Ok(ended?),
            () = tokio::time::sleep(Duration::from_millis(10)) => {}
        }
        if me.is_none() {
            me = socket.id().inspect(|id| println!("id {id}"));
        }
        let Some(me) = me else { continue };

        for (peer, state) in socket.update_peers() {
            match state {
                PeerState::Connected => {
                    let greeting = format!("hello from {me}").into_bytes();
                    socket.channel_mut(0).send(greeting.into(), peer);
                }
                PeerState::Disconnected => println!("left {peer}"),
            }
        }
        for (_, packet) in socket.channel_mut(0).receive() {
            println!("{}", String::from_utf8_lossy(&packet));
        }
    }
}
