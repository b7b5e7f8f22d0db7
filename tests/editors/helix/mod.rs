mod approvals;
mod chat;
mod driver;
mod prompts;
mod review;
mod setup;
