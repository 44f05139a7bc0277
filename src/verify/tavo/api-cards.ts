export const TASKS = [
  'create-route',
  'modify-route',
  'add-loader',
  'add-action',
  'create-component',
  'modify-component',
  'style-ui',
  'modify-store',
  'repair',
] as const
export type Task = (typeof TASKS)[number]

export interface ApiCard {
  id: string
  import: string
  signature: string
  useWhen: string
  avoid: string
  tasks: Task[]
  stability: 'stable' | 'experimental'
}

export const API_CARDS: ApiCard[] = [
  {
    id: 'defineRoutePage',
    import: '@tavojs/core/router',
    signature:
      '<Path extends string, Data = unknown>(path: Path, page: TypedPageModule<Path, Data>): TypedPageModule<Path, Data>',
    useWhen: "A page should get its params and its loader's data as checked types.",
    avoid: 'The path is the bracket pattern of the file, such as /blog/[id], and never a URL or /blog/:id.',
    tasks: ['create-route', 'modify-route', 'add-loader', 'add-action', 'repair'],
    stability: 'stable',
  },
  {
    id: 'createTavo',
    import: '@tavojs/core',
    signature:
      '<Props, State, Controller = unknown>(definition: { model?: (props: Props) => State; controller?: new (context) => Controller; view: (context: { props: Props; state: State; controller: Controller }) => Child }): Component<Props>',
    useWhen: 'A component keeps state of its own or reacts to events.',
    avoid: 'There are no hooks: useState, useEffect and the rest of React do not exist here.',
    tasks: ['create-component', 'modify-component', 'style-ui', 'repair'],
    stability: 'stable',
  },
  {
    id: 'defineGlobalStore',
    import: '@tavojs/core',
    signature: '<State>(name: string, initialState: State | StoreInitializer<State>): Store<State>',
    useWhen: 'Several components or routes read and write the same state.',
    avoid: "On the server all requests share it, so one visitor's data must not go in.",
    tasks: ['modify-store', 'create-component', 'modify-component', 'repair'],
    stability: 'stable',
  },
  {
    id: 'defineValidatedAction',
    import: '@tavojs/core/dev',
    signature:
      '<Input>(schema: TavoSchema<Input>, handler: (context: ValidatedActionContext<Input>) => ActionResult | Response | void | Promise<ActionResult | Response | void>, options?: PageActionOptions): PageAction',
    useWhen: 'A form or JSON body must pass a schema before the handler sees it.',
    avoid: 'A valid body says nothing of who sent it: check permissions in the handler.',
    tasks: ['add-action', 'create-route', 'modify-route', 'repair'],
    stability: 'experimental',
  },
  {
    id: 'Seo',
    import: '@tavojs/core',
    signature: '(props: SeoProps): Child',
    useWhen: "A page's exported head needs a title and a description.",
    avoid: 'Pass text as props; do not assemble head markup as a string.',
    tasks: ['create-route', 'modify-route'],
    stability: 'stable',
  },
]

const SMOKE = 'tavo verify --files <file> --smoke --json'
const RECIPES = {
  page: ['tavo generate page <name> --seo', SMOKE],
  'loader-page': ['tavo generate page <name> --loader --seo', SMOKE],
  action: ['tavo generate action <name>', SMOKE],
  component: ['tavo generate component <name> --props', SMOKE],
  store: ['tavo generate store <name> --shape <keys>', SMOKE],
  feature: ['tavo generate --from-json <spec> --dry-run', 'tavo verify --spec <spec> --json'],
} as const

const ROUTE_RECIPES = ['page', 'loader-page', 'feature'] as const
const TASK_RECIPES: Record<Task, readonly (keyof typeof RECIPES)[]> = {
  'create-route': ROUTE_RECIPES,
  'modify-route': ROUTE_RECIPES,
  'add-loader': ROUTE_RECIPES,
  'add-action': ['action', 'feature'],
  'create-component': ['component'],
  'modify-component': ['component'],
  'style-ui': ['component'],
  'modify-store': ['store'],
  repair: ['page', 'loader-page', 'action', 'component', 'store', 'feature'],
}

export function cardsFor(task: Task | null): ApiCard[] {
  return task ? API_CARDS.filter(({ tasks }) => tasks.includes(task)) : API_CARDS.slice(0, 3)
}

export function recipesFor(task: Task | null): { id: string; command: string; verify: string }[] {
  const ids = task ? TASK_RECIPES[task] : (['page', 'component', 'store'] as const)
  return ids.map((id) => ({ id, command: RECIPES[id][0], verify: RECIPES[id][1] }))
}
