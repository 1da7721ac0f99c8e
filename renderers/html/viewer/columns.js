// Numbers through time, as columns.py writes them.

import { lastUpTo } from "./dom.js";

/** Where each of some stretches starts, and then their end. @param {Int32Array} counts */
export function startsOf(counts) {
  const starts = new Int32Array(counts.length + 1);
  for (let at = 0; at < counts.length; at++) starts[at + 1] = starts[at] + counts[at];
  return starts;
}

export class Columns {
  /** Turns `gaps` into moments and `changes` into their running totals, in place. @param {Streams} streams */
  constructor(streams) {
    this.streams = streams;
    this.changeStarts = startsOf(streams.counts);
    this.termStarts = startsOf(streams.terms);
    for (let column = 0; column < streams.counts.length; column++) {
      let [moment, total] = [0, 0];
      for (let at = this.changeStarts[column]; at < this.changeStarts[column + 1]; at++) {
        moment += streams.gaps[at] + 1;
        total += streams.changes[at];
        streams.gaps[at] = moment;
        streams.changes[at] = total;
      }
    }
  }

  /** In the column's tolerances. @param {number} column @param {number} moment @returns {number} */
  at(column, moment) {
    const { starts, gaps, changes, parents, weights } = this.streams;
    const first = this.changeStarts[column];
    const latest = lastUpTo(gaps, moment, first, this.changeStarts[column + 1]);
    let value = (starts[column] / 8 + (latest < first ? 0 : changes[latest])) / 2;
    for (let term = this.termStarts[column]; term < this.termStarts[column + 1]; term++) {
      value += (weights[term] / 65536) * this.at(parents[term], moment);
    }
    return value;
  }
}
