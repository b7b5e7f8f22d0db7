import { useEffect, useRef, useState } from 'preact/hooks';
import type { Surroundings } from '../src/chat/messages';
import type { Image } from '../src/protocol';
import { Chips, readImage } from './chips';
import { IconButton } from './controls';
import type { Entry } from './conversation';
import { act, send, storedDraft, useMessages } from './host';
import { Pickers, Usage } from './status';
import { SuggestionList, useSuggestions } from './suggestions';

const CURSOR_KEYS = ['ArrowLeft', 'ArrowRight', 'Home', 'End', 'PageUp', 'PageDown'];

export function focusPrompt(): void {
  document.getElementById('prompt')?.focus();
}

export function Composer({ around, entries }: { around: Surroundings; entries: Entry[] }) {
  const { chips, isWorking, status } = around;
  const box = useRef<HTMLTextAreaElement>(null);
  const [text, setText] = useState(storedDraft.read);
  const [images, setImages] = useState<Image[]>([]);
  useEffect(() => storedDraft.write(text), [text]);

  const edited = (area: HTMLTextAreaElement) => {
    setText(area.value);
    suggestions.ask(area.value.slice(0, area.selectionStart));
  };
  const suggestions = useSuggestions((start, completion) => {
    const area = box.current;
    if (!area) return;
    area.setRangeText(completion.replace(/(?<![\s/])$/, ' '), start, area.selectionStart, 'end');
    if (start === 0 && completion.startsWith('/')) edited(area);
    else setText(area.value);
  });

  useMessages((message) => {
    if (message.type === 'focus') focusPrompt();
    if (message.type !== 'draft') return;
    setText((text) => (/\S$/.test(text) ? `${text} ` : text) + message.text);
    setImages((images) => [...images, ...(message.images ?? [])]);
  });

  const canSend = (text: string) =>
    text.trim() !== '' || images.length > 0 || chips.some(({ kind }) => kind === 'comment');
  const submit = (queue: boolean) => {
    const area = box.current;
    if (!area || !canSend(area.value)) return;
    send({ type: 'prompt', text: area.value.trim(), queue, images });
    area.value = '';
    setText('');
    setImages([]);
    suggestions.dismiss();
    area.focus();
  };

  const pressed = (event: KeyboardEvent) => {
    const { key, shiftKey, altKey, isComposing } = event;
    // A suggestion replaces the text up to the cursor, so it is good only while that stays put.
    if (CURSOR_KEYS.includes(key)) suggestions.dismiss();
    if (isComposing || shiftKey) return;
    if (!suggestions.handle(key)) {
      if (key === 'Enter') submit(altKey);
      else if (key === 'Escape' && isWorking) act('cancel')();
      else if (key === 'ArrowUp' && text === '')
        setText(entries.findLast((entry) => entry.kind === 'user')?.text ?? '');
      else return;
    }
    event.preventDefault();
  };

  const pasted = (event: ClipboardEvent) => {
    const files = [...(event.clipboardData?.files ?? [])].filter(({ type }) =>
      type.startsWith('image/'),
    );
    if (files.length === 0) return;
    event.preventDefault();
    void Promise.all(files.map(readImage)).then((read) =>
      setImages((images) => [...images, ...read]),
    );
  };

  const isSuggesting = suggestions.items.length > 0;
  return (
    <>
      <div class="composer">
        <SuggestionList {...suggestions} />
        <Chips
          chips={chips}
          images={images}
          removeImage={(gone) => setImages(images.filter((image) => image !== gone))}
        />
        <textarea
          id="prompt"
          ref={box}
          value={text}
          aria-label="Prompt"
          aria-autocomplete="list"
          aria-controls={isSuggesting ? 'suggestions' : undefined}
          aria-activedescendant={isSuggesting ? `suggestion-${suggestions.selected}` : undefined}
          placeholder={
            isWorking ? 'Enter steers, Alt+Enter queues' : 'Ask, @ to mention, / for commands'
          }
          onInput={(event) => edited(event.currentTarget)}
          onKeyDown={pressed}
          onPaste={pasted}
          onClick={suggestions.dismiss}
          onBlur={suggestions.dismiss}
        />
        <div class="toolbar">
          {status && <Pickers status={status} />}
          <span class="grow" />
          {isWorking && (
            <IconButton icon="debug-stop" label="Cancel (Escape)" onClick={act('cancel')} />
          )}
          {isWorking && canSend(text) && (
            <IconButton
              icon="history"
              label="Queue for the next turn (Alt+Enter)"
              onClick={() => submit(true)}
            />
          )}
          <IconButton
            icon="arrow-up"
            label={isWorking ? 'Steer (Enter)' : 'Send (Enter)'}
            disabled={!canSend(text)}
            onClick={() => submit(false)}
          />
        </div>
      </div>
      {status ? (
        <Usage status={status} />
      ) : (
        <div class="usage">{!around.stopped && 'Starting…'}</div>
      )}
    </>
  );
}
