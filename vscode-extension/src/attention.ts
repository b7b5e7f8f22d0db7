// Tells the person what the agent is doing when they are not looking at the chat.

import * as vscode from 'vscode';
import type { ChatView } from './chat/view';
import { withoutIcons, withoutLinks } from './errors';
import { Owner } from './owner';
import type { Event } from './protocol';
import type { Session } from './session';

const NOTICE_SHOWN_MS = 6000;

export class Attention extends Owner {
  private readonly item = this.own(
    vscode.window.createStatusBarItem('status', vscode.StatusBarAlignment.Right, 100),
  );
  private announced = new Set<number>();

  constructor(
    private readonly session: Session,
    private readonly chat: ChatView,
  ) {
    super();
    this.item.name = 'Agent';
    this.item.command = 'tandem.action.openChat';
    this.own(session.onChange(this.render, this));
    this.own(
      session.onEvent(({ event, isLive }) => {
        if (isLive && !(chat.isVisible && vscode.window.state.focused)) this.tell(event);
      }),
    );
    this.render();
    this.item.show();
  }

  private render(): void {
    const [icon, text, tooltip, background] = this.appearance();
    this.item.text = `$(${icon}) ${withoutIcons(text)}`;
    this.item.tooltip = tooltip;
    this.item.accessibilityInformation = { label: `${text}. ${tooltip}`, role: 'button' };
    this.item.backgroundColor =
      background && new vscode.ThemeColor(`statusBarItem.${background}Background`);
    this.announced = new Set(this.session.approvals.keys());
  }

  private appearance(): [string, string, string, ('warning' | 'error')?] {
    const { phase, waiting, isWorking, activity, status } = this.session;
    if (phase.name === 'stopped') {
      const isFault = Boolean(vscode.workspace.workspaceFolders?.length);
      return ['circle-slash', 'Agent stopped', phase.reason, isFault ? 'error' : undefined];
    }
    if (phase.name === 'starting') return ['loading~spin', 'Agent', 'Starting'];
    if (waiting.length > 0) {
      const titles = waiting.map(({ title }) => title);
      return ['bell-dot', 'Agent needs you', titles.join('\n'), 'warning'];
    }
    const effort = status?.effort ? `, ${status.effort} effort` : '';
    const about = status?.model
      ? `${status.model}${effort}, ${status.mode} mode`
      : 'No model is set';
    if (activity) return ['loading~spin', `Agent: ${activity}`, about];
    return isWorking ? ['loading~spin', 'Agent working', about] : ['sparkle', 'Agent', about];
  }

  private tell(event: Event): void {
    if (event.type === 'approval' && !this.announced.has(event.id)) {
      const who = event.kind === 'trust' ? 'Agent' : 'The agent needs you';
      void this.offerChat('info', `${who}: ${event.title}`);
    } else if (event.type === 'turnEnded' && event.reason === 'done') {
      void this.offerChat('info', 'The agent has finished.');
    } else if (event.type === 'turnEnded' && event.reason !== 'cancelled') {
      const level = event.reason === 'stopped' ? 'info' : 'error';
      void this.offerChat(level, `The agent stopped: ${event.message ?? event.reason}`);
    } else if (event.type === 'notice' && event.level === 'error') {
      void this.offerChat('error', `Agent: ${event.text}`);
    } else if (event.type === 'notice') {
      const [line] = event.text.split('\n');
      vscode.window.setStatusBarMessage(`Agent: ${withoutIcons(line ?? '')}`, NOTICE_SHOWN_MS);
    }
  }

  private async offerChat(level: 'info' | 'error', text: string): Promise<void> {
    const { showErrorMessage, showInformationMessage } = vscode.window;
    const show = level === 'error' ? showErrorMessage : showInformationMessage;
    if (await show(withoutLinks(text), 'Open Chat')) await this.chat.focus();
  }
}
