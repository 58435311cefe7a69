import { checkPromise } from './promise.ts';

/** Checks each conversation's order, state and endings. Its state is the names of the messages that have committed. */
export class ConversationOracle {
  #sim;
  /** By group. */
  #conversations = new Map();
  #hookCommits = 0;

  constructor(sim) {
    this.#sim = sim;
  }

  isEnded(group) {
    return Boolean(this.#conversations.get(group)?.isEnded);
  }

  hasEverEnded(group) {
    return this.#conversations.get(group)?.endings > 0;
  }

  sawEntry({ stateBefore }, { name, group, index, wasDiscarded }) {
    const conversation = this.#conversationOf(group);
    const { state, isEnded } = conversation;
    checkPromise(2, String(stateBefore) === String(state), `${name} saw [${stateBefore}], not [${state}]`);
    checkPromise(5, !isEnded, `${name} committed in a conversation that had ended`);
    const isUnfinished = (other) => other.group === group && !other.outcome && !other.wasDiscarded;
    const skipped = this.#sim.oracle.messages.slice(0, index).find(isUnfinished);
    checkPromise(5, !skipped || wasDiscarded, `${name} overtook ${skipped?.name}`);
    conversation.state = [...state, name];
  }

  sawItem({ handle, state: stored, ended }) {
    const conversation = this.#conversationOf(handle);
    if (ended && !conversation.isEnded) {
      conversation.state = [];
      conversation.endings++;
      this.#sim.oracle.count('ended');
    }
    conversation.isEnded = Boolean(ended);
    const { state } = conversation;
    checkPromise(2, String(stored ?? []) === String(state), `${handle} holds [${stored}], not [${state}]`);
  }

  sawHookCommit() {
    this.#hookCommits++;
  }

  checkAllEnded() {
    const endings = [...this.#conversations.values()].reduce((sum, { endings }) => sum + endings, 0);
    const commits = this.#hookCommits;
    checkPromise(2, commits === endings, `${endings} conversations ended, and the hook committed ${commits} times`);
  }

  #conversationOf(group) {
    if (!this.#conversations.has(group)) this.#conversations.set(group, { state: [], endings: 0 });
    return this.#conversations.get(group);
  }
}
