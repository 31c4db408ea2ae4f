#set page(paper: "$papersize$", margin: (x: 50% - measure-width / 2, y: 0.9in), numbering: "1")
