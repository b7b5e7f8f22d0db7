import { Icon } from './controls';
import { act } from './host';

export function Welcome({ needsKey }: { needsKey: boolean }) {
  return (
    <div class="welcome">
      <Icon name="sparkle" />
      <h1>Work in tandem</h1>
      <p>The agent reads and edits your open buffers. You can go on typing while it does.</p>
      {needsKey ? (
        <>
          <SetKey />
          <p>With Ollama or llama.cpp you need none: send a prompt, and pick a model.</p>
        </>
      ) : (
        <button onClick={act('resume')}>Resume a conversation</button>
      )}
    </div>
  );
}

export function SetKey() {
  return (
    <div class="buttons">
      <button class="primary" onClick={act('setApiKey')}>
        Set API key
      </button>
    </div>
  );
}
