//! A TCP relay whose connections a test can break.

use std::net::SocketAddr;

use tokio::io::copy_bidirectional;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::broadcast;

#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    /// As when the peer's process dies.
    Close,
    /// As when its machine does: the socket stays open and says nothing.
    Freeze,
}

pub struct Relay {
    pub address: SocketAddr,
    faults: broadcast::Sender<Fault>,
}

impl Relay {
    pub async fn to(server: SocketAddr) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let relay =
            Self { address: listener.local_addr().unwrap(), faults: broadcast::Sender::new(16) };
        let faults = relay.faults.clone();
        tokio::spawn(async move {
            while let Ok((near, _)) = listener.accept().await {
                tokio::spawn(carry(near, server, faults.subscribe()));
            }
        });
        relay
    }

    /// Strikes the connections that are open. New ones work.
    pub fn inflict(&self, fault: Fault) {
        _ = self.faults.send(fault);
    }
}

async fn carry(mut near: TcpStream, server: SocketAddr, mut faults: broadcast::Receiver<Fault>) {
    let mut far = TcpStream::connect(server).await.unwrap();
    for socket in [&near, &far] {
        socket.set_nodelay(true).unwrap();
    }
    tokio::select! {
        biased;
        fault = faults.recv() => if fault == Ok(Fault::Freeze) {
            std::future::pending::<()>().await;
        },
        _ = copy_bidirectional(&mut near, &mut far) => {}
    }
}
