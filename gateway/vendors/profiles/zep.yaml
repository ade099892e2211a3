# Zep Cloud, API v4. See docs/vendors/zep.md.
name: zep
description: A knowledge graph built in the background from episodes and thread messages.

scope:
  dimensions: [user_uuid, graph_uuid, thread_uuid]
  # A user is only a way to name a graph.
  filters: [user_uuid]
  levels: {thread: [thread_uuid], graph: [graph_uuid]}

kinds:
  episode:
    record:
      address: &uuid {uuid: uuid}
      content: content
      scope: &own_graph {graph_uuid: graph_uuid}
    folds: [id]
    write_barrier: &task
      type: poll
      # A PATCH answers with the changed record itself.
      synchronous_if: {test: body.uuid && !(body.task)}
      handle: body.task.uuid
      poll: {call: "GET /api/v4/tasks/{{ handle }}"}
      done: {status: 200, body: {status: succeeded}}
      failed: {status: 200, test: "contains(['failed', 'partial'], body.status)"}
    forget_barrier: *task
    get:
      call: GET /api/v4/graphs/{{ scope.graph_uuid }}/episodes/{{ uuid }}
      # The code of this error is not documented. Every kind has residue, so no `verified` rests on it.
      absent: &not_found {status: 404, test: body.error.code}
    absent_reply: &no_record {status: 404, body: {error: {code: not_found, message: not found}}}
    resolve: &in_graph
      scope: {graph_uuid: item.graph_uuid}
    surfaces:
      list:
        call: POST /api/v4/graphs/{{ scope.graph_uuid }}/episodes/list
        query: &full_page {page_size: 100}
        body: {}
        records: body.items
        pager: &cursor {type: cursor, at: query.cursor, next: body.next_cursor}
        absent: *not_found
    listing: list
    delete: {call: "DELETE /api/v4/graphs/{{ scope.graph_uuid }}/episodes/{{ uuid }}"}
    residue: [the names and summaries of nodes that it shares with other episodes]
    not_checked: &derived ["search, observations, summaries and context"]

  edge:
    prefix: "edge:"
    record:
      address: *uuid
      content: fact
      references: &sources {episode_uuids: episode_uuids}
      scope: *own_graph
    folds: [id]
    write_barrier: *task
    forget_barrier: *task
    get:
      call: GET /api/v4/graphs/{{ scope.graph_uuid }}/edges/{{ uuid }}
      absent: *not_found
    absent_reply: *no_record
    resolve:
      scope: {graph_uuid: item.graph_uuid}
      # An added fact may be merged into an older edge.
      written_at: item.created_at
    surfaces:
      list:
        call: POST /api/v4/graphs/{{ scope.graph_uuid }}/edges/list
        query: *full_page
        body: {}
        records: body.items
        pager: *cursor
        absent: *not_found
    listing: list
    delete: {call: "DELETE /api/v4/graphs/{{ scope.graph_uuid }}/edges/{{ uuid }}"}
    residue: [its nodes and the episodes that it came from]
    not_checked: *derived

  node:
    prefix: "node:"
    record:
      address: *uuid
      # Not the summary, which the vendor keeps rewriting.
      content: name
      references: *sources
      scope: *own_graph
    folds: [id]
    copies: false
    write_barrier: *task
    forget_barrier: *task
    get:
      call: GET /api/v4/graphs/{{ scope.graph_uuid }}/nodes/{{ uuid }}
      absent: *not_found
    absent_reply: *no_record
    resolve: *in_graph
    surfaces:
      list:
        call: POST /api/v4/graphs/{{ scope.graph_uuid }}/nodes/list
        query: *full_page
        body: {}
        records: body.items
        pager: *cursor
        absent: *not_found
    listing: list
    delete: {call: "DELETE /api/v4/graphs/{{ scope.graph_uuid }}/nodes/{{ uuid }}"}
    residue: [the episodes that it came from]
    not_checked: *derived

  # A message goes only with its thread: it has no delete.
  message:
    prefix: "message:"
    record:
      address: *uuid
      content: content
      scope: {thread_uuid: thread_uuid}
    folds: [id]
    copies: false
    write_barrier: *task
    forget_barrier: *task
    get:
      call: GET /api/v4/threads/{{ scope.thread_uuid }}/messages/{{ uuid }}
      absent: *not_found
    absent_reply: *no_record
    resolve:
      scope: {thread_uuid: item.thread_uuid}
    surfaces:
      list:
        call: GET /api/v4/threads/{{ scope.thread_uuid }}/messages
        query: *full_page
        records: body.items
        pager: *cursor
        absent: *not_found
    listing: list
    residue: ["what the user's graph has learnt from it"]
    not_checked: *derived

routes:
  - match: POST /api/v4/graphs/{graph}/episodes
    action: write
    fields: [data, type, metadata, document_id, reference_time, source_description, strict_ontology]
    record: "{content: body.data, metadata: body.metadata}"
    scope: &graph {graph_uuid: lower(path.graph)}
    results: {items: body.episode, address: &added {uuid: item.uuid}, created: &always {test: item.uuid}}

  - match: POST /api/v4/graphs/{graph}/edges
    action: write
    kind: edge
    fields: [edges, deduplicate]
    items: body.edges
    scope: *graph
    results: {items: body.edges, address: *added, created: *always}

  - match: POST /api/v4/threads/{thread}/messages
    action: write
    kind: message
    with_prose: body.return_context
    fields: [messages, ignore_roles, return_context, strict_ontology]
    items: body.messages
    scope: &thread {thread_uuid: lower(path.thread)}
    results: {items: body.messages, address: *added, created: *always}

  - match: PATCH /api/v4/graphs/{graph}/episodes/{uuid}
    action: update
    fields: [metadata]
    record: &metadata "{metadata: body.metadata}"
    address: &by_id {uuid: path.uuid}
    scope: *graph

  - match: PATCH /api/v4/graphs/{graph}/edges/{uuid}
    action: update
    kind: edge
    fields: [fact, attributes]
    address: *by_id
    scope: *graph

  - match: PATCH /api/v4/graphs/{graph}/nodes/{uuid}
    action: update
    kind: node
    with_prose: &summaries "`true`"
    fields: [name, summary, attributes]
    address: *by_id
    scope: *graph

  - match: PATCH /api/v4/threads/{thread}/messages/{uuid}
    action: update
    kind: message
    fields: [metadata]
    record: *metadata
    address: *by_id
    scope: *thread

  - match: DELETE /api/v4/graphs/{graph}/episodes/{uuid}
    action: forget
    address: *by_id
    scope: *graph
    success: &done {body: {task: {status: succeeded}}}

  - {match: "DELETE /api/v4/graphs/{graph}/edges/{uuid}", action: forget, kind: edge, address: *by_id, scope: *graph, success: *done}
  - {match: "DELETE /api/v4/graphs/{graph}/nodes/{uuid}", action: forget, kind: node, address: *by_id, scope: *graph, success: *done}

  - {match: "DELETE /api/v4/graphs/{graph}", action: container_forget, scope: *graph}
  - {match: "DELETE /api/v4/threads/{thread}", action: container_forget, kind: message, scope: *thread}

  - match: DELETE /api/v4/users/{user}
    action: container_forget
    scope: {user_uuid: path.user}
    lookup:
      call: GET /api/v4/users/{{ scope.user_uuid }}
      scope: {graph_uuid: body.graph_uuid}

  - {match: "GET /api/v4/graphs/{graph}/episodes/{uuid}", action: read, address: *by_id, scope: *graph, collections: &one [{at: body}]}
  - {match: "POST /api/v4/graphs/{graph}/episodes/list", action: read, scope: *graph, collections: &page [{at: body.items, counts: [body.total_size]}]}
  - {match: "POST /api/v4/graphs/{graph}/search/episodes", action: read, scope: *graph, collections: *page}
  - {match: "GET /api/v4/graphs/{graph}/documents/{document}/episodes", action: read, scope: *graph, collections: *page}
  - {match: "GET /api/v4/threads/{thread}/episodes", action: read, collections: *page}

  - {match: "GET /api/v4/graphs/{graph}/edges/{uuid}", action: read, kind: edge, address: *by_id, scope: *graph, collections: *one}
  - {match: "POST /api/v4/graphs/{graph}/edges/list", action: read, kind: edge, scope: *graph, collections: *page}
  - {match: "POST /api/v4/graphs/{graph}/search/edges", action: read, kind: edge, scope: *graph, collections: *page}

  - {match: "GET /api/v4/threads/{thread}/messages/{uuid}", action: read, kind: message, address: *by_id, scope: *thread, collections: *one}
  - {match: "GET /api/v4/threads/{thread}/messages", action: read, kind: message, scope: *thread, collections: *page}

  # A node's summary is prose made from many episodes.
  - {match: "GET /api/v4/graphs/{graph}/nodes/{uuid}", action: read, kind: node, with_prose: *summaries, address: *by_id, scope: *graph, collections: *one}
  - {match: "POST /api/v4/graphs/{graph}/nodes/list", action: read, kind: node, with_prose: *summaries, scope: *graph, collections: *page}
  - {match: "POST /api/v4/graphs/{graph}/search/nodes", action: read, kind: node, with_prose: *summaries, scope: *graph, collections: *page}
  - {match: "GET /api/v4/users/{user}/node", action: read, kind: node, with_prose: *summaries, collections: *one}

  - match: POST /api/v4/graphs/{graph}/subgraph
    action: read
    with_prose: *summaries
    scope: *graph
    collections: [{at: body.nodes, kind: node}, {at: body.edges, kind: edge}]

  - match: POST /api/v4/graphs/{graph}/nodes/{uuid}/neighbors
    action: read
    with_prose: *summaries
    scope: *graph
    collections: [{at: body.items, kind: node, record: node}, {at: "body.items[].edges", kind: edge}]

  - {match: POST /api/v4/graphs/query, action: prose}
  - {match: "POST /api/v4/graphs/{graph}/context", action: prose}
  - {match: "GET /api/v4/threads/{thread}/context", action: prose}
  - {match: "GET /api/v4/threads/{thread}/summary", action: prose}
  - {match: "* /api/v4/graphs/{graph}/observations/{rest*}", action: prose}
  - {match: "POST /api/v4/graphs/{graph}/search/observations", action: prose}
  - {match: "POST /api/v4/graphs/{graph}/search/thread-summaries", action: prose}
  - {match: "POST /api/v4/graphs/{graph}/thread-summaries/list", action: prose}
  - {match: "POST /api/v4/graphs/{graph}/document-summaries/list", action: prose}
  - {match: "POST /api/v4/graphs/{graph}/content-policy/events/list", action: prose}
  - {match: "GET /api/v4/graphs/{graph}/episodes/{uuid}/debug-logs", action: prose}
  - {match: "GET /api/v4/graphs/{graph}/episodes/{uuid}/ingestion-traces", action: prose}

  # These write, copy or hold memories in ways that are not followed.
  - {match: "POST /api/v4/graphs/{graph}/nodes", action: prose}
  - {match: "POST /api/v4/graphs/{graph}/clone", action: prose}
  - {match: "* /api/v4/graphs/{graph}/hyperedges", action: prose}
  - {match: "* /api/v4/graphs/{graph}/hyperedges/{rest*}", action: prose}
  - {match: "* /api/v4/batches", action: prose}
  - {match: "* /api/v4/batches/{rest*}", action: prose}
  - {match: "* /api/v4/agents", action: prose}
  - {match: "* /api/v4/agents/{rest*}", action: prose}
  - {match: "* /api/v4/trace-connections", action: prose}
  - {match: "* /api/v4/trace-connections/{rest*}", action: prose}

  - {match: GET /api/v4/tasks, action: pass}
  - {match: "GET /api/v4/tasks/{task}", action: pass}
  - {match: POST /api/v4/lookup, action: pass}
  - {match: POST /api/v4/debug-logs/enable, action: pass}
  - {match: POST /api/v4/graphs, action: pass}
  - {match: "* /api/v4/graphs/{graph}", action: pass}
  - {match: "POST /api/v4/graphs/{graph}/warm", action: pass}
  - {match: "GET /api/v4/graphs/{graph}/content-policy", action: pass}
  - {match: "* /api/v4/graphs/{graph}/instructions", action: pass}
  - {match: "* /api/v4/graphs/{graph}/observation-steering", action: pass}
  - {match: "* /api/v4/graphs/{graph}/ontology", action: pass}
  - {match: "* /api/v4/threads", action: pass}
  - {match: "* /api/v4/threads/{thread}", action: pass}
  - {match: POST /api/v4/users, action: pass}
  - {match: "* /api/v4/users/{user}", action: pass}
  - {match: "* /api/v4/users/{user}/summary-instructions", action: pass}
  - {match: "GET /api/v4/users/{user}/user-groups", action: pass}
  - {match: "* /api/v4/user-groups", action: pass}
  - {match: "* /api/v4/user-groups/{rest*}", action: pass}
  - {match: "* /api/v4/context-templates", action: pass}
  - {match: "* /api/v4/context-templates/{rest*}", action: pass}
  - {match: "* /api/v4/project", action: pass}
  - {match: "* /api/v4/project/{rest*}", action: pass}
