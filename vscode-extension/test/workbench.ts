// What a person does and sees in the window.

import { expect, type FrameLocator, type Locator, type Page } from '@playwright/test';

export class Workbench {
  readonly chat: FrameLocator;
  readonly prompt: Locator;
  readonly transcript: Locator;
  readonly status: Locator;
  /** The editor in the active group, or the right side of its diff. */
  readonly editor: Locator;
  private readonly input: Locator;

  constructor(readonly page: Page) {
    this.chat = page
      .frameLocator('iframe.webview[src*="purpose=webviewView"]')
      .frameLocator('#active-frame');
    this.prompt = this.chat.getByRole('textbox', { name: 'Prompt' });
    this.transcript = this.chat.getByRole('log');
    this.status = page.locator('[id="tandem.tandem.status"]');
    this.editor = page.locator('.editor-group-container.active .monaco-editor[data-uri]').last();
    this.input = page.locator('.quick-input-box input');
  }

  async isReady(): Promise<void> {
    await expect(this.status.locator('.codicon-sparkle')).toBeVisible({ timeout: 90_000 });
  }

  /** Runs a palette command. */
  run(title: string): Promise<void> {
    return this.quickOpen(`>${title}`, title);
  }

  async reload(): Promise<void> {
    await Promise.all([this.page.waitForEvent('load'), this.run('Developer: Reload Window')]);
  }

  /** Opens a folder or a workspace file in this window. */
  async visit(kind: 'folder' | 'workspace', path: string): Promise<void> {
    await this.page.goto(new URL(`/?${kind}=${path}`, this.page.url()).href);
  }

  async installExtension(name: string): Promise<void> {
    await this.run('Extensions: Install from VSIX...');
    // The dialog starts in the home folder.
    await this.pick(name);
  }

  /** Chooses from the context menu of `target`, going through submenus. */
  async menu(target: Locator, ...labels: string[]): Promise<void> {
    await target.click({ button: 'right' });
    for (const label of labels) {
      const item = this.page.getByRole('menuitem', { name: new RegExp(`^${label}`) });
      // A menu ignores clicks at first.
      await item.hover();
      await this.page.keyboard.press('Enter');
    }
  }

  /** Presses one of the extension's keys. */
  async chord(key: string): Promise<void> {
    await this.page.keyboard.press('Control+Alt+a');
    await this.page.keyboard.press(key);
  }

  async open(name: string): Promise<void> {
    await this.quickOpen(name, name);
    await expect(this.editor).toHaveAttribute('data-uri', new RegExp(`/${name}$`));
    await expect(this.editor).toHaveClass(/focused/);
  }

  async pick(label: string): Promise<void> {
    await this.row(label).click();
  }

  /** Answers the input box whose placeholder or title matches `hint`. */
  async enter(hint: string, text: string): Promise<void> {
    await expect(this.input).toHaveAttribute('aria-label', new RegExp(hint));
    await this.input.fill(text);
    await this.input.press('Enter');
  }

  async ask(text: string): Promise<void> {
    await this.run('Agent: Ask');
    await this.enter('Ask a question', text);
  }

  async say(text: string): Promise<void> {
    await this.prompt.fill(text);
    await this.prompt.press('Enter');
  }

  /** Waits for a turn that ends with `reply`. */
  async finishes(reply: string, timeout?: number): Promise<void> {
    await expect(this.transcript).toContainText(reply, { timeout });
    await this.isReady();
  }

  async setMode(mode: string): Promise<void> {
    await this.say(`/mode ${mode}`);
    await expect(this.chat.getByRole('button', { name: `Mode: ${mode}` })).toBeVisible();
  }

  /** The lines on screen. */
  text(): Promise<string> {
    return this.editor.locator('.view-lines:not(.line-delete) > .view-line').evaluateAll((lines) =>
      lines
        .toSorted((a, b) => a.getBoundingClientRect().top - b.getBoundingClientRect().top)
        .map((line) => line.textContent.replaceAll('\u00a0', ' '))
        .join('\n'),
    );
  }

  async shows(text: string): Promise<void> {
    await expect.poll(() => this.text()).toBe(text);
  }

  tab(name: string): Locator {
    return this.page.locator('.tabs-container .tab', { hasText: name });
  }

  private row(label: string): Locator {
    const name = this.page.locator('.label-name').getByText(label, { exact: true });
    return this.page.locator('.quick-input-list .monaco-list-row', { has: name }).first();
  }

  /**
   * Tries again, because a command or a file may appear after the list was made, and because a view
   * that takes the focus late closes the list.
   */
  private async quickOpen(query: string, label: string): Promise<void> {
    await expect(async () => {
      await this.page.keyboard.press('F1');
      await this.input.fill(query, { timeout: 3000 });
      await expect(this.row(label)).toBeVisible({ timeout: 3000 });
      await this.row(label).click({ timeout: 15_000 });
    }).toPass({ timeout: 90_000 });
  }
}
