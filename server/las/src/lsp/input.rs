//! Forwards the client's messages with invalid Unicode replaced.
//!
//! An editor buffer can contain invalid UTF-8 or an unpaired surrogate, on which the LSP library
//! would stop reading.

use std::io;

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};

const BUFFER_SIZE: usize = 64 << 10;
/// The length of `\uXXXX`.
const ESCAPE_LENGTH: usize = 6;

/// Returns at the end of the input.
pub async fn forward_messages(
    reader: impl AsyncRead + Unpin,
    mut writer: impl AsyncWrite + Unpin,
) -> io::Result<()> {
    let mut reader = BufReader::with_capacity(BUFFER_SIZE, reader);
    let (mut line, mut length) = (String::new(), 0);
    while reader.read_line(&mut line).await? > 0 {
        match line.split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("content-length") => {
                length = value.trim().parse().map_err(io::Error::other)?;
            }
            Some(_) => {}
            None => {
                let mut body = Vec::new();
                (&mut reader).take(std::mem::take(&mut length)).read_to_end(&mut body).await?;
                let body = sanitize_json(body);
                writer
                    .write_all(format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes())
                    .await?;
                writer.write_all(&body).await?;
            }
        }
        line.clear();
    }
    Ok(())
}

/// Replaces invalid UTF-8 and unpaired surrogate escapes in `json` with U+FFFD.
fn sanitize_json(json: Vec<u8>) -> Vec<u8> {
    let mut json = match String::from_utf8(json) {
        Ok(text) => text.into_bytes(),
        Err(error) => String::from_utf8_lossy(error.as_bytes()).into_owned().into_bytes(),
    };
    let mut offset = 0;
    while let Some(skipped) = json.get(offset..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        offset += skipped;
        offset += match parse_escape(&json, offset) {
            Some(0xd800..0xdc00)
                if matches!(parse_escape(&json, offset + ESCAPE_LENGTH), Some(0xdc00..0xe000)) =>
            {
                2 * ESCAPE_LENGTH
            }
            Some(0xd800..0xe000) => {
                json[offset..offset + ESCAPE_LENGTH].copy_from_slice(br"\ufffd");
                ESCAPE_LENGTH
            }
            _ => 2,
        };
    }
    json
}

/// Parses the `\uXXXX` escape at `offset` as a UTF-16 code unit.
fn parse_escape(json: &[u8], offset: usize) -> Option<u16> {
    let digits = json.get(offset..offset + ESCAPE_LENGTH)?.strip_prefix(br"\u")?;
    u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn replaces_only_invalid_unicode() {
        let json = [br#""\ud83d\ude00 \uD83D \ude00 \\ud83d \u00e9 "#, &b"\xe9\""[..]].concat();
        let text: String = serde_json::from_slice(&super::sanitize_json(json)).unwrap();
        assert_eq!(text, "😀 \u{fffd} \u{fffd} \\ud83d é \u{fffd}");
    }
}
