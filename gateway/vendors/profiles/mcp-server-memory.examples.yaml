# What the profile reads from each route. `memwarden check --profile mcp-server-memory` runs these.
# Replies are the real server's, with lists cut short and ids and times replaced.
examples:
  - request: TOOL /create_entities
    body: {entities: [{name: '', entityType: person, observations: []}]}
    expect: {action: refuse}
  - request: TOOL /create_entities
    body: {entities: [{name: b, entityType: note, observations: [anew]}]}
    reply: {body: {entities: [{name: b, entityType: note, observations: [anew]}]}}
    expect: {action: write, asks: [{id: b, content: '["b","note",["anew"]]'}], records: [{id: b, created: true}]}
  - request: TOOL /add_observations
    body: {observations: [{entityName: S1, contents: [more]}]}
    expect: {action: update, asks: [{id: S1}]}
  - request: TOOL /delete_observations
    body: {deletions: [{entityName: a, observations: [goes]}]}
    expect: {action: update, asks: [{id: a}]}
  - request: TOOL /create_relations
    body: {relations: [{from: a, to: b, relationType: knows}]}
    expect: {action: update, asks: [{id: a}]}
  - {request: TOOL /delete_entities, body: {entityNames: [a]}, expect: {action: forget, asks: [{id: a}]}}
  - {request: TOOL /delete_entities, body: {entityNames: []}, expect: {action: pass}}
  - request: TOOL /open_nodes
    body: {names: [S1]}
    reply:
      body:
        entities: [{name: S1, entityType: note, observations: [about S1]}]
        relations: [{from: S1, to: E1, relationType: derived_from}]
    expect: {action: read, records: [{id: S1, content: '["S1","note",["about S1"]]'}, {id: S1}, {id: E1}]}
  - request: TOOL /search_nodes
    body: {query: Ü}
    reply:
      body:
        entities: [{name: a, entityType: note, observations: [about a, ü]}]
        relations: [{from: a, to: b, relationType: knows}]
    expect: {action: read, records: [{id: a, content: '["a","note",["about a","ü"]]'}, {id: a}, {id: b}]}
  - request: TOOL /read_graph
    body: {}
    reply: {body: {entities: [{name: y0, entityType: note, observations: [about y0]}], relations: []}}
    expect: {action: read, records: [{id: y0, content: '["y0","note",["about y0"]]'}]}
  - request: 'RESOURCE /memory://knowledge-graph'
    body: {}
    reply:
      body:
        entities:
          - {name: gone, entityType: note, observations: [a secret]}
          - {name: kept, entityType: note, observations: [about kept]}
        relations: []
    expect:
      action: read
      records:
        - {id: gone, content: '["gone","note",["a secret"]]'}
        - {id: kept, content: '["kept","note",["about kept"]]'}
