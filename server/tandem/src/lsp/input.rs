//! Standard input, made valid UTF-8. Neovim sends a binary buffer's bytes as they are, and one such
//! message would otherwise end the session.

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};

const CHUNK: usize = 64 * 1024;

/// Each bad byte becomes one `?`, so that lengths and columns stay right. The future does the work.
pub fn valid_utf8(
    mut input: impl AsyncRead + Unpin,
) -> (impl AsyncRead + Unpin, impl Future<Output = ()>) {
    let (reader, mut writer) = tokio::io::duplex(CHUNK);
    let copy = async move {
        let mut bytes = Vec::with_capacity(CHUNK);
        while let Ok(1..) = input.read_buf(&mut bytes).await {
            let whole = mend(&mut bytes);
            if writer.write_all(&bytes[..whole]).await.is_err() {
                break;
            }
            bytes.drain(..whole);
        }
    };
    (reader, copy)
}

/// Returns how much is ready. The rest starts a character that the next read may finish.
fn mend(bytes: &mut [u8]) -> usize {
    let mut at = 0;
    while let Err(error) = std::str::from_utf8(&bytes[at..]) {
        at += error.valid_up_to();
        let Some(length) = error.error_len() else { return at };
        bytes[at..at + length].fill(b'?');
    }
    bytes.len()
}
