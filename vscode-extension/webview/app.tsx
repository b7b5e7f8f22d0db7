import { useState } from 'preact/hooks';
import type { Surroundings } from '../src/chat/messages';
import { Agents } from './agents';
import { ApprovalCard } from './approval';
import { Composer } from './composer';
import { announce, cleared, fold } from './conversation';
import { useMessages } from './host';
import { ChangesBar, Goal, Held, Stopped, Todos } from './panels';
import { Transcript } from './transcript';
import { Trust } from './trust';
import { SetKey, Welcome } from './welcome';

const AT_FIRST: Surroundings = {
  hasFolder: true,
  isWorking: false,
  approvals: [],
  tasks: [],
  chips: [],
  changes: { files: 0, added: 0, removed: 0 },
};

export function App() {
  const [conversation, setConversation] = useState(cleared(0));
  const [around, setAround] = useState(AT_FIRST);
  useMessages((message) => {
    if (message.type === 'history') {
      setConversation(({ generation }) => fold(cleared(generation + 1), message.events));
    } else if (message.type === 'events') {
      setConversation((before) => fold(before, message.events));
    } else if (message.type === 'surroundings') {
      setAround(message.surroundings);
    } else if (message.type === 'announce') {
      setConversation((before) => announce(before, message.what));
    }
  });

  const { generation, entries, announced, held, todos } = conversation;
  const { approvals, trust, goal, isWorking, stopped, hasFolder, status, changes } = around;
  const activity = approvals.length > 0 ? 'waiting' : isWorking ? 'working' : 'idle';
  const needsKey = status !== undefined && !status.model && approvals.length === 0;
  // A long error would push the welcome's button out of sight.
  const keyIsInDock = needsKey && entries.length > 0;
  const isFresh = approvals.length === 0 && entries.every(({ kind }) => kind === 'notice');
  return (
    <>
      {isFresh && !keyIsInDock && <Welcome needsKey={needsKey} />}
      {entries.length > 0 && (
        <Transcript
          key={generation}
          entries={entries}
          activity={activity}
          busyWith={around.activity}
        />
      )}
      <div class="unseen" role="status">
        {/* With a key, so that a second approval with the same title is heard too. */}
        {approvals[0] ? (
          <p key={approvals[0].id}>The agent needs you: {approvals[0].title}</p>
        ) : (
          announced
        )}
      </div>
      <div class="dock">
        {/* Above the cards, so that it neither moves them nor lies between them and the prompt. */}
        <Agents tasks={around.tasks} isWorking={isWorking} />
        <div class="panels">
          {stopped && <Stopped reason={stopped} hasFolder={hasFolder} />}
          {keyIsInDock && <SetKey />}
          {trust && <Trust key={trust.id} approval={trust} isWorking={activity !== 'idle'} />}
          {approvals.map((approval) => (
            <ApprovalCard key={approval.id} approval={approval} />
          ))}
          <Held prompts={held} />
          {goal && <Goal goal={goal} />}
          <Todos todos={todos} />
          <ChangesBar {...changes} />
        </div>
        <Composer around={around} entries={entries} />
      </div>
    </>
  );
}
