mod approvals;
mod chat;
mod driver;
mod plans;
mod prompts;
mod review;
mod setup;
