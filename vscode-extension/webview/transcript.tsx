import { memo } from 'preact/compat';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Fold, Icon, IconButton } from './controls';
import type { Entry } from './conversation';
import { Markdown } from './markdown';
import { Notice } from './notice';
import { Tool } from './tool';

/** Entries in the page at a time. Earlier ones come on request. */
const PAGE = 100;
const NEAR_THE_END_PX = 24;

export type Activity = 'idle' | 'working' | 'waiting';

interface TranscriptProps {
  entries: Entry[];
  activity: Activity;
  busyWith?: string;
}

export function Transcript({ entries, activity, busyWith }: TranscriptProps) {
  const scroller = useRef<HTMLDivElement>(null);
  /** The first entry shown, once the person has scrolled away from the end. */
  const [pinned, pin] = useState<number>();
  const first = pinned ?? Math.max(entries.length - PAGE, 0);
  const isFollowing = useRef(true);
  const lastTop = useRef(0);

  const follow = () => {
    const view = scroller.current;
    if (!view || !isFollowing.current) return;
    view.scrollTop = view.scrollHeight;
    lastTop.current = view.scrollTop;
  };
  const setFollowing = (wanted: boolean) => {
    isFollowing.current = wanted;
    pin(wanted ? undefined : first);
    follow();
  };
  const scrolled = ({ currentTarget: view }: { currentTarget: HTMLElement }) => {
    if (view.scrollHeight - view.scrollTop - view.clientHeight < NEAR_THE_END_PX) {
      if (view.scrollTop > lastTop.current) setFollowing(true);
    } else if (view.scrollTop < lastTop.current) {
      setFollowing(false);
    }
    lastTop.current = view.scrollTop;
  };
  useLayoutEffect(follow);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(follow);
    if (scroller.current) observer.observe(scroller.current);
    return () => observer.disconnect();
  }, []);
  const lastPrompt = entries.findLastIndex(({ kind }) => kind === 'user');
  useLayoutEffect(() => setFollowing(true), [lastPrompt]);

  const showEarlier = () => {
    isFollowing.current = false;
    // The browser keeps the reading position as entries are added above, except at the very top.
    if (scroller.current) scroller.current.scrollTop ||= 1;
    pin(Math.max(first - PAGE, 0));
  };
  return (
    <div class="history">
      <div
        class="transcript"
        role="log"
        aria-live="off"
        aria-label="Conversation"
        tabIndex={0}
        ref={scroller}
        onScroll={scrolled}
      >
        {first > 0 && (
          <button class="quiet earlier" onClick={showEarlier}>
            Show earlier messages ({first})
          </button>
        )}
        {pages(first, entries.length).map(([start, end]) => (
          <Page
            key={Math.floor(start / PAGE)}
            start={start}
            entries={entries.slice(start, end)}
            activity={end > lastPrompt ? activity : 'idle'}
            lastPrompt={lastPrompt}
          />
        ))}
        {(busyWith ?? (activity === 'working' && !entries.slice(-1).some(isUnfinished))) && (
          <div class="line muted">
            <Icon name="loading" /> {busyWith ?? 'Working'}
          </div>
        )}
      </div>
      {pinned !== undefined && (
        <div class="latest">
          <IconButton
            icon="arrow-down"
            label="Go to the latest message"
            onClick={() => setFollowing(true)}
          />
        </div>
      )}
    </div>
  );
}

/** Splits the entries from `first` to `count` at multiples of a page. */
function pages(first: number, count: number): [start: number, end: number][] {
  const end = Math.min(first - (first % PAGE) + PAGE, count);
  return first < count ? [[first, end], ...pages(end, count)] : [];
}

interface PageProps {
  start: number;
  entries: Entry[];
  activity: Activity;
  lastPrompt: number;
}

/** Preact and the browser both pass over a page as one while it is unchanged and out of sight. */
const Page = memo(
  ({ start, entries, activity, lastPrompt }: PageProps) => (
    <div class="page">
      {entries.map((entry, index) => (
        <Row
          key={start + index}
          entry={entry}
          activity={isUnfinished(entry) && start + index > lastPrompt ? activity : 'idle'}
        />
      ))}
    </div>
  ),
  (before, now) =>
    before.activity === now.activity &&
    before.lastPrompt === now.lastPrompt &&
    before.entries.length === now.entries.length &&
    before.entries.every((entry, index) => entry === now.entries[index]),
);

function isUnfinished(entry: Entry): boolean {
  return entry.kind === 'tool' ? !entry.end : 'isFinal' in entry && !entry.isFinal;
}

const Row = memo(({ entry, activity }: { entry: Entry; activity: Activity }) => {
  switch (entry.kind) {
    case 'user':
      return (
        <article class="user" aria-label="You">
          {entry.text && <p>{entry.text}</p>}
          {entry.attached.length > 0 && (
            <ul class="chips" aria-label="Attached">
              {entry.attached.map((label) => (
                <li class="chip" title={label}>
                  <span class="clipped">{label}</span>
                </li>
              ))}
            </ul>
          )}
        </article>
      );
    case 'text':
      return (
        <article class="reply" aria-label="Agent">
          <Markdown text={entry.text} />
        </article>
      );
    case 'thinking': {
      const summary = (
        <>
          <Icon name={activity === 'idle' ? 'lightbulb' : 'loading'} />
          <span class="grow">Thinking</span>
        </>
      );
      return (
        <Fold class="thinking" label="Thinking" summary={summary}>
          <Markdown text={entry.text} />
        </Fold>
      );
    }
    case 'tool':
      return <Tool call={entry} activity={activity} />;
    case 'notice':
      return <Notice {...entry} />;
  }
});
