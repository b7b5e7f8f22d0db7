//! A request goes to the addresses that were judged, and its host is not looked up again.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use tandem_agent::ports::web::{Fetched, Web};
use tandem_web::Client;

#[tokio::test]
async fn the_given_addresses_are_the_only_way_to_a_host() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (socket, client) = (listener.local_addr().unwrap(), Client::default());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let _ = BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            let _ = stream.write_all(b"HTTP/1.1 200 OK\r\n\r\nhere");
        }
    });
    let url = |host| format!("http://{host}:{}/", socket.port()).parse().unwrap();
    for host in ["pinned.invalid", "PINNED.invalid.", "localhost"] {
        let fetched = client.get(&url(host), &[socket.ip()]).await;
        assert!(matches!(fetched, Ok(Fetched::Page(page)) if page.text == "here"), "{host}");
    }
    assert!(client.get(&url("localhost"), &[]).await.is_err());
}
