// Keeps the browser's history in step with the state, so that Back undoes one step.

// Browsers refuse to change the address as often as a held key repeats.
const PAUSE_BEFORE_REPLACING = 150;

export class Address {
  constructor() {
    /** The run of changes that the current entry stands for. */
    this.run = '';
    this.pending = '';
    this.timer = 0;
  }

  /**
   * Makes a new entry, unless the change continues a run.
   * @param {string} fragment @param {string} run
   */
  step(fragment, run) {
    if (run && run === this.run) {
      this.amend(fragment);
      return;
    }
    this.flush();
    const isNew = fragment !== (location.hash || '#');
    if (isNew) history.pushState(null, '', fragment);
    this.run = isNew ? run : '';
  }

  /** @param {string} fragment */
  amend(fragment) {
    clearTimeout(this.timer);
    this.pending = fragment;
    this.timer = setTimeout(() => this.flush(), PAUSE_BEFORE_REPLACING);
  }

  flush() {
    if (this.pending) history.replaceState(null, '', this.pending);
    this.pending = '';
  }

  endRun() {
    this.run = '';
  }

  /** The browser has gone to another entry. */
  forget() {
    this.run = this.pending = '';
  }
}
