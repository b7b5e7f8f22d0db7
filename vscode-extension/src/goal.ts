// The goal in the status bar.

import * as vscode from 'vscode';
import { withoutIcons } from './errors';
import { Owner } from './owner';
import type { Session } from './session';

const LONGEST = 32;

export class GoalItem extends Owner {
  private readonly item = this.own(
    vscode.window.createStatusBarItem('goal', vscode.StatusBarAlignment.Right, 101),
  );

  constructor(private readonly session: Session) {
    super();
    this.item.name = 'Agent Goal';
    this.item.command = 'tandem.action.manageGoal';
    this.own(session.onChange(this.render, this));
  }

  private render(): void {
    const { goal } = this.session;
    if (!goal) {
      this.item.hide();
      return;
    }
    const state = goal.paused ? 'Goal paused' : 'Goal';
    const letters = Array.from(goal.condition.replace(/\s+/g, ' '));
    const start = letters.slice(0, LONGEST).join('') + (letters.length > LONGEST ? '…' : '');
    this.item.text = `$(target) ${state}: ${withoutIcons(start)}`;
    this.item.tooltip = goal.condition + (goal.reason ? `\n\nNot met yet: ${goal.reason}` : '');
    this.item.accessibilityInformation = { label: `${state}: ${goal.condition}`, role: 'button' };
    this.item.show();
  }
}
