import { useState } from 'preact/hooks';
import type { Surroundings } from '../src/chat/messages';
import { ApprovalCard } from './approval';
import { Composer } from './composer';
import { cleared, fold } from './conversation';
import { useMessages } from './host';
import { ChangesBar, Held, Stopped, Tasks, Todos } from './panels';
import { Transcript } from './transcript';
import { Welcome } from './welcome';

const AT_FIRST: Surroundings = {
  isWorking: false,
  approvals: [],
  chips: [],
  changes: { files: 0, added: 0, removed: 0 },
};

export function App() {
  const [conversation, setConversation] = useState(cleared(0));
  const [around, setAround] = useState(AT_FIRST);
  const [announcesReply, setAnnouncesReply] = useState(false);
  useMessages((message) => {
    if (message.type === 'history') {
      setConversation(({ generation }) => fold(cleared(generation + 1), message.events));
    } else if (message.type === 'events') {
      setConversation((before) => fold(before, message.events));
      setAnnouncesReply(false);
    } else if (message.type === 'surroundings') {
      setAround(message.surroundings);
    } else if (message.type === 'announce') {
      setAnnouncesReply(true);
    }
  });

  const { generation, entries, held, todos, tasks } = conversation;
  const { approvals, isWorking, stopped, status, changes } = around;
  const last = entries.at(-1);
  // A screen reader hears a reply once, when it is whole.
  const reply = announcesReply && last && 'text' in last ? last.text : '';
  const activity = approvals.length > 0 ? 'waiting' : isWorking ? 'working' : 'idle';
  return (
    <>
      {entries.every(({ kind }) => kind === 'notice') && (
        <Welcome needsKey={status !== undefined && !status.model} />
      )}
      {entries.length > 0 && <Transcript key={generation} entries={entries} activity={activity} />}
      <div class="unseen" role="status">
        {approvals[0] ? `The agent needs you: ${approvals[0].title}` : reply}
      </div>
      <div class="dock">
        <div class="panels">
          {stopped && <Stopped reason={stopped} />}
          {approvals.map((approval) => (
            <ApprovalCard key={approval.id} approval={approval} />
          ))}
          <Held prompts={held} />
          <Todos todos={todos} />
          <Tasks tasks={tasks} />
          <ChangesBar {...changes} />
        </div>
        <Composer around={around} entries={entries} />
      </div>
    </>
  );
}
