const DAY_MS = 24 * 60 * 60 * 1000
const LOAN_DAYS = 21
const MAX_LOANS = 3
const FINE_CENTS_PER_DAY = 20
const MAX_FINE_CENTS = 500

export class Library {
  #loans = new Map()

  borrow(member, book, date = new Date()) {
    if (this.#loans.has(book)) throw new Error(`${book} is on loan`)
    const held = [...this.#loans.values()].filter((loan) => loan.member === member)
    if (held.length >= MAX_LOANS) throw new Error(`${member} has reached the limit`)
    const loan = { member, due: new Date(date.getTime() + LOAN_DAYS * DAY_MS) }
    this.#loans.set(book, loan)
    return loan
  }

  /** Returns the fine in cents. */
  giveBack(book, date = new Date()) {
    const loan = this.#loans.get(book)
    if (!loan) throw new Error(`${book} is not on loan`)
    this.#loans.delete(book)
    const daysLate = Math.max(0, Math.ceil((date - loan.due) / DAY_MS))
    return Math.min(daysLate * FINE_CENTS_PER_DAY, MAX_FINE_CENTS)
  }
}
