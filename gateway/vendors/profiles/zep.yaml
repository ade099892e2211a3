# Zep Cloud: API v4, and API v2, which the SDKs 2 and 3 call. See docs/vendors/zep.md.
name: zep
description: A knowledge graph built in the background from episodes and thread messages.

scope:
  dimensions: [user_uuid, graph_uuid, thread_uuid, user_id, graph_id, thread_id]
  # A user is only a way to name a graph.
  filters: [user_uuid]
  levels: {thread: [thread_uuid], graph: [graph_uuid], v2_thread: [thread_id], v2_user: [user_id], v2_graph: [graph_id]}
  synonyms:
    # A user's UUID also stands for that user's graph.
    graph_uuid:
      call: GET /api/v4/graphs/{{ scope.graph_uuid }}
      name: body.uuid
      absent: {status: 404}

kinds:
  episode:
    record:
      address: &uuid {uuid: uuid}
      content: content
      scope: &own_graph {graph_uuid: graph_uuid}
    folds: [id]
    write_barrier: &task
      type: poll
      # A PATCH answers with the changed record itself, and API v2 deletes a user or a graph before it says so.
      synchronous_if: {test: (body.uuid || body.message) && !(body.task)}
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
      derived_from: [{at: episode_uuids, kind: episode}]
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

  # API v2 serves the same records. It names a graph by the caller's own id, which no record states and which is not
  # its UUID: so there is no resolved scope to compare.
  v2_episode: &v2_record
    prefix: "v2-episode:"
    record: {address: *uuid, content: content}
    folds: [id]
    write_barrier: &at_once {type: synchronous}
    forget_barrier: *at_once
    get:
      call: GET /api/v2/graph/episodes/{{ uuid }}
      absent: &v2_not_found {status: 404, test: text(body.message)}
    absent_reply: {status: 404, body: {message: not found}}
    surfaces:
      list: &v2_list
        call: POST /api/v2/graph/episodes/{{ scope.user_id && 'user' || 'graph' }}/{{ scope.user_id || scope.graph_id }}
        body: {limit: 50}
        records: body
        pager: {type: cursor, at: body.cursor, next: headers."zep-next-cursor"}
        absent: *v2_not_found
    listing: list
    lies_in: [user_id, graph_id]
    delete: {call: "DELETE /api/v2/graph/episodes/{{ uuid }}"}
    residue: [the names and summaries of nodes that it shares with other episodes]
    not_checked: *derived

  v2_edge:
    <<: *v2_record
    prefix: "v2-edge:"
    record:
      address: *uuid
      content: fact
      references: &v2_sources {episodes: "episodes[].join('', ['v2-episode:', @])"}
      derived_from: [{at: episodes, kind: v2_episode}]
    get: {call: "GET /api/v2/graph/edge/{{ uuid }}", absent: *v2_not_found}
    surfaces:
      list:
        <<: *v2_list
        call: POST /api/v2/graph/edge/{{ scope.user_id && 'user' || 'graph' }}/{{ scope.user_id || scope.graph_id }}
    delete: {call: "DELETE /api/v2/graph/edge/{{ uuid }}"}
    residue: [its nodes and the episodes that it came from]

  v2_node:
    <<: *v2_record
    prefix: "v2-node:"
    record: {address: *uuid, content: name, references: *v2_sources}
    copies: false
    get: {call: "GET /api/v2/graph/node/{{ uuid }}", absent: *v2_not_found}
    surfaces:
      list:
        <<: *v2_list
        call: POST /api/v2/graph/node/{{ scope.user_id && 'user' || 'graph' }}/{{ scope.user_id || scope.graph_id }}
    delete: {call: "DELETE /api/v2/graph/node/{{ uuid }}"}
    residue: [the episodes that it came from]

  v2_message:
    <<: *v2_record
    prefix: "v2-message:"
    copies: false
    # There is no read by id, so only a thread's latest messages can be checked.
    get:
      call: GET /api/v2/threads/{{ scope.thread_id }}/messages
      query: {lastn: 100}
      record: body.messages
      exact: true
      absent: *v2_not_found
    surfaces:
      list:
        call: GET /api/v2/threads/{{ scope.thread_id }}/messages
        query: {limit: 1000}
        records: body.messages || `[]`
        limit: 1000
        absent: *v2_not_found
    # SDK 2's reply names no message. One with the same text is the write's if it is no older.
    resolve: {written_at: item.created_at}
    lies_in: [thread_id]
    delete: null
    residue: ["what the user's graph has learnt from it"]

routes:
  # Replies name a graph and a thread by UUID, so a write under any other name would pass for a widened one.
  - {match: "POST /api/v4/graphs/{graph}/episodes", when: &no_uuid "!uuid(path.graph)", action: refuse, because: &by_uuid API v4 takes a UUID here; give the user's uuid or graph_uuid.}
  - {match: "POST /api/v4/graphs/{graph}/edges", when: *no_uuid, action: refuse, because: *by_uuid}
  - {match: "POST /api/v4/threads/{thread}/messages", when: "!uuid(path.thread)", action: refuse, because: API v4 takes the thread's UUID here.}

  - match: POST /api/v4/graphs/{graph}/episodes
    action: write
    fields: [data, type, metadata, document_id, reference_time, source_description, strict_ontology]
    record: "{content: body.data, metadata: body.metadata}"
    scope: &graph {graph_uuid: uuid(path.graph) || path.graph}
    results: {items: body.episode, address: &added {uuid: item.uuid}, created: &always {test: item.uuid}}

  - match: POST /api/v4/graphs/{graph}/edges
    action: write
    kind: edge
    fields: [edges, deduplicate]
    items: body.edges
    scope: *graph
    results: {items: body.edges, address: *added, created: *always, ordered: true}

  - match: POST /api/v4/threads/{thread}/messages
    action: write
    kind: message
    with_prose: body.return_context
    fields: [messages, ignore_roles, return_context, strict_ontology]
    items: body.messages
    scope: &thread {thread_uuid: uuid(path.thread) || path.thread}
    results: {items: body.messages, address: *added, created: *always, ordered: true}

  - match: PATCH /api/v4/graphs/{graph}/episodes/{uuid}
    action: update
    fields: [metadata]
    record: &metadata "{metadata: body.metadata}"
    address: &by_id {uuid: uuid(path.uuid) || path.uuid}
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
    scope: {user_uuid: uuid(path.user) || path.user}
    lookup:
      call: GET /api/v4/users/{{ scope.user_uuid }}
      scope: {graph_uuid: body.graph_uuid}

  # A second collection hides, by id, what was forgotten through the other API.
  - {match: "GET /api/v4/graphs/{graph}/episodes/{uuid}", action: read, address: *by_id, scope: *graph, collections: &episode [{at: body}, {at: body, kind: v2_episode, content: &by_id_alone "`null`"}]}
  - {match: "POST /api/v4/graphs/{graph}/episodes/list", action: read, scope: *graph, collections: &episodes [{at: body.items, counts: [body.total_size]}, {at: body.items, kind: v2_episode, content: *by_id_alone}]}
  - {match: "POST /api/v4/graphs/{graph}/search/episodes", action: read, scope: *graph, collections: *episodes}
  - {match: "GET /api/v4/graphs/{graph}/documents/{document}/episodes", action: read, scope: *graph, collections: *episodes}
  - {match: "GET /api/v4/threads/{thread}/episodes", action: read, collections: *episodes}

  - {match: "GET /api/v4/graphs/{graph}/edges/{uuid}", action: read, kind: edge, address: *by_id, scope: *graph, collections: &edge [{at: body}, {at: body, kind: v2_edge, content: *by_id_alone}]}
  - {match: "POST /api/v4/graphs/{graph}/edges/list", action: read, kind: edge, scope: *graph, collections: &edges [{at: body.items, counts: [body.total_size]}, {at: body.items, kind: v2_edge, content: *by_id_alone}]}
  - {match: "POST /api/v4/graphs/{graph}/search/edges", action: read, kind: edge, scope: *graph, collections: *edges}

  - {match: "GET /api/v4/threads/{thread}/messages/{uuid}", action: read, kind: message, address: *by_id, scope: *thread, collections: &message [{at: body}, {at: body, kind: v2_message, content: *by_id_alone}]}
  - {match: "GET /api/v4/threads/{thread}/messages", action: read, kind: message, scope: *thread, collections: &messages [{at: body.items, counts: [body.total_size]}, {at: body.items, kind: v2_message, content: *by_id_alone}]}

  # A node's summary is prose made from many episodes.
  - {match: "GET /api/v4/graphs/{graph}/nodes/{uuid}", action: read, kind: node, with_prose: *summaries, address: *by_id, scope: *graph, collections: &node [{at: body}, {at: body, kind: v2_node, content: *by_id_alone}]}
  - {match: "POST /api/v4/graphs/{graph}/nodes/list", action: read, kind: node, with_prose: *summaries, scope: *graph, collections: &nodes [{at: body.items, counts: [body.total_size]}, {at: body.items, kind: v2_node, content: *by_id_alone}]}
  - {match: "POST /api/v4/graphs/{graph}/search/nodes", action: read, kind: node, with_prose: *summaries, scope: *graph, collections: *nodes}
  - {match: "GET /api/v4/users/{user}/node", action: read, kind: node, with_prose: *summaries, collections: *node}

  - match: POST /api/v4/graphs/{graph}/subgraph
    action: read
    with_prose: *summaries
    scope: *graph
    collections:
      - {at: body.nodes, kind: node}
      - {at: body.nodes, kind: v2_node, content: *by_id_alone}
      - {at: body.edges, kind: edge}
      - {at: body.edges, kind: v2_edge, content: *by_id_alone}

  - match: POST /api/v4/graphs/{graph}/nodes/{uuid}/neighbors
    action: read
    with_prose: *summaries
    scope: *graph
    collections:
      - {at: body.items, kind: node, record: node}
      - {at: body.items, kind: v2_node, record: node, content: *by_id_alone}
      - {at: "body.items[].edges", kind: edge}
      - {at: "body.items[].edges", kind: v2_edge, content: *by_id_alone}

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

  # API v2. SDK 2 calls a graph a group, and a thread a session.
  - match: POST /api/v2/graph
    action: write
    kind: v2_episode
    fields: &v2_fields [data, type, user_id, graph_id, group_id, metadata, episodes]
    record: &v2_data "{content: item.data, metadata: item.metadata}"
    scope: &v2_in_body {user_id: text(body.user_id), graph_id: text(body.graph_id || body.group_id)}
    results: &v2_added {address: *added, created: *always, ordered: true}

  - match: POST /api/v2/graph-batch
    action: write
    kind: v2_episode
    fields: *v2_fields
    items: body.episodes
    record: *v2_data
    scope: *v2_in_body
    results: *v2_added

  - &v2_add_messages
    match: POST /api/v2/threads/{thread}/messages
    action: write
    kind: v2_message
    with_prose: body.return_context
    fields: [messages, ignore_roles, return_context]
    items: body.messages
    scope: &v2_thread {thread_id: path.thread}
    results: {items: body.message_uuids, address: {uuid: item}, created: {test: item}, ordered: true}

  - {<<: *v2_add_messages, match: "POST /api/v2/sessions/{thread}/memory"}

  - {match: "PATCH /api/v2/graph/episodes/{uuid}", action: update, kind: v2_episode, fields: [metadata], record: *metadata, address: *by_id}
  - {match: "PATCH /api/v2/graph/edge/{uuid}", action: update, kind: v2_edge, fields: [fact, attributes], address: *by_id}
  - {match: "PATCH /api/v2/graph/node/{uuid}", action: update, kind: v2_node, with_prose: *summaries, fields: [name, summary, attributes], address: *by_id}
  - {match: "PATCH /api/v2/sessions/{thread}/messages/{uuid}", action: update, kind: v2_message, fields: [metadata], record: *metadata, address: *by_id, scope: *v2_thread}

  - {match: "DELETE /api/v2/graph/episodes/{uuid}", action: forget, kind: v2_episode, address: *by_id, success: &deleted {body: {message: deleted}}}
  - {match: "DELETE /api/v2/graph/edge/{uuid}", action: forget, kind: v2_edge, address: *by_id, success: *deleted}
  - {match: "DELETE /api/v2/graph/node/{uuid}", action: forget, kind: v2_node, address: *by_id, success: *deleted}

  - {match: "DELETE /api/v2/users/{user}", action: container_forget, scope: &v2_user {user_id: path.user}}
  - {match: "DELETE /api/v2/graph/{graph}", action: container_forget, scope: &v2_graph {graph_id: path.graph}}
  - {match: "DELETE /api/v2/groups/{graph}", action: container_forget, scope: *v2_graph}
  - {match: "DELETE /api/v2/threads/{thread}", action: container_forget, kind: v2_message, scope: *v2_thread}
  - {match: "DELETE /api/v2/sessions/{thread}/memory", action: container_forget, kind: v2_message, scope: *v2_thread}

  - {match: "GET /api/v2/graph/episodes/{uuid}", action: read, kind: v2_episode, address: *by_id, collections: &v2_episode [{at: body}, {at: body, kind: episode, content: *by_id_alone}]}
  - {match: "POST /api/v2/graph/episodes/user/{user}", action: read, kind: v2_episode, scope: *v2_user, collections: *v2_episode}
  - {match: "POST /api/v2/graph/episodes/graph/{graph}", action: read, kind: v2_episode, scope: *v2_graph, collections: *v2_episode}

  - {match: "GET /api/v2/graph/edge/{uuid}", action: read, kind: v2_edge, address: *by_id, collections: &v2_edge [{at: body}, {at: body, kind: edge, content: *by_id_alone}]}
  - {match: "POST /api/v2/graph/edge/user/{user}", action: read, kind: v2_edge, scope: *v2_user, collections: *v2_edge}
  - {match: "POST /api/v2/graph/edge/graph/{graph}", action: read, kind: v2_edge, scope: *v2_graph, collections: *v2_edge}
  - {match: "POST /api/v2/graph/edge/group/{graph}", action: read, kind: v2_edge, scope: *v2_graph, collections: *v2_edge}
  - {match: "GET /api/v2/graph/node/{uuid}/entity-edges", action: read, kind: v2_edge, collections: *v2_edge}

  - &v2_read_node {match: "GET /api/v2/graph/node/{uuid}", action: read, kind: v2_node, with_prose: *summaries, address: *by_id, collections: [{at: body}, {at: body, kind: node, content: *by_id_alone}]}
  - {<<: *v2_read_node, match: "POST /api/v2/graph/node/user/{user}", address: {}, scope: *v2_user}
  - {<<: *v2_read_node, match: "POST /api/v2/graph/node/graph/{graph}", address: {}, scope: *v2_graph}
  - {<<: *v2_read_node, match: "POST /api/v2/graph/node/group/{graph}", address: {}, scope: *v2_graph}

  - match: POST /api/v2/graph/search
    action: read
    with_prose: body.scope && !contains(['edges', 'episodes'], body.scope)
    scope: *v2_in_body
    collections: &v2_hits
      - {at: body.episodes, kind: v2_episode}
      - {at: body.episodes, kind: episode, content: *by_id_alone}
      - {at: body.edges, kind: v2_edge}
      - {at: body.edges, kind: edge, content: *by_id_alone}
      - {at: body.nodes, kind: v2_node}
      - {at: body.nodes, kind: node, content: *by_id_alone}
      - {at: body.node, kind: v2_node}
      - {at: body.node, kind: node, content: *by_id_alone}

  - {match: "GET /api/v2/graph/episodes/user/{user}", action: read, scope: *v2_user, collections: *v2_hits}
  - {match: "GET /api/v2/graph/episodes/graph/{graph}", action: read, scope: *v2_graph, collections: *v2_hits}
  - {match: "GET /api/v2/graph/episodes/group/{graph}", action: read, scope: *v2_graph, collections: *v2_hits}
  - {match: "GET /api/v2/graph/documents/{document}/episodes", action: read, scope: {graph_id: query.graph_id}, collections: *v2_hits}
  - {match: "GET /api/v2/graph/node/{uuid}/episodes", action: read, collections: *v2_hits}
  - {match: "GET /api/v2/threads/{thread}/episodes", action: read, collections: *v2_hits}
  - {match: "GET /api/v2/graph/episodes/{uuid}/mentions", action: read, with_prose: *summaries, collections: *v2_hits}
  - {match: "GET /api/v2/users/{user}/node", action: read, with_prose: *summaries, scope: *v2_user, collections: *v2_hits}
  - {match: POST /api/v2/graph/subgraph, action: read, with_prose: *summaries, scope: *v2_in_body, collections: *v2_hits}

  - match: POST /api/v2/graph/node/{uuid}/neighbors
    action: read
    with_prose: *summaries
    collections:
      - {at: body, kind: v2_node, record: node}
      - {at: body, kind: node, record: node, content: *by_id_alone}
      - {at: "body[].edges", kind: v2_edge}
      - {at: "body[].edges", kind: edge, content: *by_id_alone}

  - &v2_read_messages
    match: GET /api/v2/threads/{thread}/messages
    action: read
    kind: v2_message
    scope: *v2_thread
    collections:
      - {at: body.messages, counts: [body.row_count, body.total_count]}
      - {at: body.messages, kind: message, content: *by_id_alone}

  - {<<: *v2_read_messages, match: "GET /api/v2/sessions/{thread}/messages"}
  - {<<: *v2_read_messages, match: "GET /api/v2/sessions/{thread}/memory", with_prose: *summaries}
  - {<<: *v2_read_messages, match: "GET /api/v2/sessions/{thread}/messages/{uuid}", address: *by_id, collections: [{at: body}, {at: body, kind: message, content: *by_id_alone}]}

  - {match: GET /api/v2/graph/list-all, action: pass}
  - {match: POST /api/v2/graph/create, action: pass}
  - {match: "GET /api/v2/graph/{graph}", action: pass}
  - {match: "PATCH /api/v2/graph/{graph}", action: pass}
  - {match: "GET /api/v2/graph/{graph}/warm", action: pass}

  - {match: "POST /api/v2/graph/add-fact-triple", action: prose}
  - {match: "POST /api/v2/graph/nodes", action: prose}
  - {match: "POST /api/v2/graph/clone", action: prose}
  - {match: "POST /api/v2/graph/patterns", action: prose}
  - {match: "* /api/v2/graph/observation/{rest*}", action: prose}
  - {match: "POST /api/v2/graph/thread-summary/{rest*}", action: prose}
  - {match: "POST /api/v2/graph/document-summary/{rest*}", action: prose}
  - {match: "POST /api/v2/threads/{thread}/messages-batch", action: prose}
  - {match: "GET /api/v2/threads/{thread}/context", action: prose}
  - {match: "GET /api/v2/threads/{thread}/summary", action: prose}
  - {match: "PATCH /api/v2/messages/{uuid}", action: prose}
  - {match: "* /api/v2/batches", action: prose}
  - {match: "* /api/v2/batches/{rest*}", action: prose}
  # A session, as SDK 2 reads it, holds facts.
  - {match: POST /api/v2/sessions, action: pass}
  - {match: "GET /api/v2/sessions-ordered", action: prose}
  - {match: "* /api/v2/sessions/{rest*}", action: prose}
  - {match: "GET /api/v2/users/{user}/sessions", action: prose}
  - {match: "GET /api/v2/users/{user}/facts", action: prose}
  - {match: "GET /api/v2/groups/{graph}/facts", action: prose}
  - {match: "* /api/v2/facts/{uuid}", action: prose}
  - {match: "* /api/v2/collections", action: prose}
  - {match: "* /api/v2/collections/{rest*}", action: prose}

  - {match: "POST /api/v2/users", action: pass}
  - {match: "GET /api/v2/users-ordered", action: pass}
  - {match: "* /api/v2/users/{user}", action: pass}
  - {match: "GET /api/v2/users/{user}/threads", action: pass}
  - {match: "GET /api/v2/users/{user}/warm", action: pass}
  - {match: "* /api/v2/threads", action: pass}
  - {match: "POST /api/v2/groups", action: pass}
  - {match: "GET /api/v2/groups-ordered", action: pass}
  - {match: "* /api/v2/groups/{graph}", action: pass}
  - {match: "GET /api/v2/tasks/{task}", action: pass}
  - {match: "* /api/v2/entity-types", action: pass}
  - {match: "* /api/v2/custom-instructions", action: pass}
  - {match: "* /api/v2/user-summary-instructions", action: pass}
  - {match: "* /api/v2/context-templates", action: pass}
  - {match: "* /api/v2/context-templates/{rest*}", action: pass}
  - {match: "* /api/v2/projects/{rest*}", action: pass}
  - {match: "* /api/v2/user-groups", action: pass}
  - {match: "* /api/v2/user-groups/{rest*}", action: pass}
  - {match: "* /api/v2/abac/{rest*}", action: pass}
