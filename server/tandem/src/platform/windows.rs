use std::fs::File;
use std::io::{self, IsTerminal};

use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};
use winsafe::{HPROCESS, HSTD, co};

pub fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let (mut interrupt, mut terminate, mut hangup) = (ctrl_c()?, ctrl_break()?, ctrl_close()?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = hangup.recv() => {}
        }
    })
}

/// Only standard input can be cleared of earlier typing, so with a pipe there nobody is asked.
pub fn open_keyboard() -> Option<File> {
    io::stdin().is_terminal().then(|| File::open("CONIN$").ok())?
}

pub fn discard_typing(_: &File) {
    if let Ok(mut input) = HSTD::GetStdHandle(co::STD_HANDLE::INPUT) {
        // The guard would close it.
        let _ = input.leak().FlushConsoleInputBuffer();
    }
}

pub fn is_alive(process: u32) -> bool {
    match HPROCESS::OpenProcess(co::PROCESS::SYNCHRONIZE, false, process) {
        Ok(handle) => handle.WaitForSingleObject(Some(0)) != Ok(co::WAIT::OBJECT_0),
        Err(error) => error == co::ERROR::ACCESS_DENIED,
    }
}
