//! A child with all that it starts: a job object.

use std::any::Any;
use std::io;

use process_wrap::tokio::{
    ChildWrapper, CommandWrap, CreationFlags, JobObject, JobObjectChild, JobObjectHandle,
    KillOnDrop,
};

use super::End;

/// The child gets a hidden console, and so cannot reach the person's.
const CREATE_NO_WINDOW: u32 = 0x0800_0000;

#[derive(Clone)]
pub struct Family(JobObjectHandle);

impl Family {
    pub fn spawn(command: tokio::process::Command) -> io::Result<(Box<dyn ChildWrapper>, Self)> {
        let mut command = CommandWrap::from(command);
        command.wrap(CreationFlags(CREATE_NO_WINDOW)).wrap(KillOnDrop).wrap(JobObject);
        let child = command.spawn()?;
        let job = (&*child as &dyn Any).downcast_ref::<JobObjectChild>();
        let job = job.ok_or(io::ErrorKind::NotFound)?.job_handle().clone();
        Ok((child, Self(job)))
    }

    pub fn spawn_quickly(
        command: tokio::process::Command,
    ) -> io::Result<(Box<dyn ChildWrapper>, Self)> {
        Self::spawn(command)
    }

    /// There is no way to ask.
    pub fn end(&self, _: End) {
        let _ = self.0.terminate(1);
    }

    pub fn lingers(&self) -> bool {
        false
    }

    pub async fn until_empty(&self, leader: &mut dyn ChildWrapper) {
        let _ = leader.wait().await;
    }
}

pub fn spawn_whole(
    command: std::process::Command,
) -> io::Result<Box<dyn process_wrap::std::ChildWrapper>> {
    use process_wrap::std::{CommandWrap, CreationFlags, JobObject};
    CommandWrap::from(command).wrap(CreationFlags(CREATE_NO_WINDOW)).wrap(JobObject).spawn()
}

/// Windows does this work: it kills a job when the last handle to it closes.
#[derive(Default)]
pub struct Undertaker;

impl Undertaker {
    pub fn tell<'a>(&mut self, _: impl Iterator<Item = &'a Family>) {}

    pub fn dismiss(&mut self) {}
}
